"""All the targets of a repository, with what its existing Stryker configs and slices say of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from mutaflow.compat import llm_mutator, old_slices
from mutaflow.languages import ENGINES, engine_for
from mutaflow.languages.paths import free_name
from mutaflow.model.config import Target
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
    found = [proposal for engine in ENGINES for proposal in engine_for(engine).find_targets(tree, note)]
    targets = [proposal.target for proposal in found]
    targets = old_slices.share_out(tree, targets, old_slices.find(tree, note), note)
    extras = llm_mutator.extras_options(list(llm_mutator.plugin_configs(tree, targets, note)), note)
    thresholds = [proposal.min_score for proposal in found]
    return Draft(
        named_apart(targets),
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
