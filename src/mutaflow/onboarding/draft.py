"""All the targets of a repository, with what its existing Stryker configs and slices say of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from mutaflow.compat import llm_mutator, old_slices
from mutaflow.languages.dotnet import discovery, options, stryker_config
from mutaflow.languages.dotnet.stryker_config import Config
from mutaflow.languages.js import discovery as js_targets
from mutaflow.languages.js.config import config_file, read_js_config
from mutaflow.languages.paths import folder_of, free_name
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class Draft:
    targets: tuple[Target, ...]
    min_score: float | None
    notes: tuple[str, ...]
    """What was left out or taken over, and why."""
    extras: Mapping[str, object] = field(default_factory=dict)
    """The `with:` of the extras stage."""


def draft(tree: Tree) -> Draft:
    notes: list[str] = []
    note = notes.append
    configured = [(target, _config_of(tree, target, note)) for target in discovery.find(tree, note)]
    targets = [stryker_config.applied(tree, target, config) for target, config in configured]
    targets = old_slices.share_out(tree, targets, old_slices.find(tree, note), note)
    packages = js_targets.find(tree, note)
    extras = llm_mutator.extras_options(list(llm_mutator.plugin_configs(tree, packages, note)), note)
    thresholds = [config.break_at for _, config in configured] + [_js_threshold(tree, each, note) for each in packages]
    return Draft(
        named_apart([*targets, *packages]),
        min(filter(None, thresholds), default=None),
        tuple(dict.fromkeys(notes)),
        extras,
    )


def named_apart(targets: Iterable[Target]) -> tuple[Target, ...]:
    """A target's name is also that of its automatic slice, so it must differ from every named one."""
    targets = list(targets)
    taken = [name for target in targets for name in target.slices]
    named = []
    for target in targets:
        taken.append(free_name(target.name, taken))
        named.append(replace(target, name=taken[-1]))
    return tuple(named)


def _js_threshold(tree: Tree, target: Target, note: Callable[[str], None]) -> float | None:
    path = config_file(tree, target)
    if not path or b"thresholds" not in tree.read(path):  # a script is not run without cause
        return None
    try:
        keys = read_js_config(tree, path)
    except UsageError as error:
        note(f"thresholds.break is not taken: {error.what}. If it has one, set `min_score` on the verify stage")
        return None
    return stryker_config.threshold_in(keys, path)


def _config_of(tree: Tree, target: Target, note: Callable[[str], None]) -> Config:
    """The first config that means this target, in the folders from which people run Stryker.NET."""
    for folder in (*map(folder_of, (*target.tests, target.project)), "."):
        if path := stryker_config.find(tree, [folder]):
            config = stryker_config.read(tree, path, note)
            if path == options.config_file(tree, target):  # which each run reads for itself
                return Config(break_at=config.break_at)
            if config.is_for(target):
                note(f"took settings from {path}")
                return config if config.project or folder != "." else replace(config, tests=())
    return Config()
