"""The first pipeline.yaml and dodo.py: what goes into them, and their text."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mutaflow.compat import llm_mutator, old_slices
from mutaflow.languages import ENGINES, engine_for
from mutaflow.languages.paths import free_name
from mutaflow.languages.protocol import FoundTarget
from mutaflow.model.config import Explained, Target
from mutaflow.system.printable import one_line
from mutaflow.system.tree import Tree


@dataclass(frozen=True)
class PipelineDraft:
    """The targets of a repository, with what its Stryker configs and old slices say of them."""

    targets: tuple[Target, ...]
    min_score: float | None
    notes: tuple[str, ...]
    """What was left out or taken over, and why."""
    extras: Mapping[str, object] = field(default_factory=dict)
    """The `with:` of the extras stage."""
    proposals: Mapping[str, FoundTarget] = field(default_factory=dict)
    """What the languages found, by project."""

    @property
    def text(self) -> str:
        return pipeline_yaml(self.targets, self.min_score, self.extras, self.notes)


def draft(tree: Tree) -> PipelineDraft:
    notes: list[str] = []
    note = notes.append
    engines = map(engine_for, ENGINES)
    found = [proposal for engine in engines for proposal in engine.find_targets(tree, note)]
    targets = [proposal.target for proposal in found]
    targets = old_slices.share_out(tree, targets, old_slices.find(tree, note), note)
    extras = llm_mutator.extras_options(list(llm_mutator.plugin_configs(tree, targets, note)), note)
    thresholds = [proposal.min_score for proposal in found]
    return PipelineDraft(
        named_apart(targets),
        min(filter(None, thresholds), default=None),
        tuple(dict.fromkeys(notes)),
        extras,
        {proposal.target.project: proposal for proposal in found},
    )


def named_apart(targets: Iterable[Target]) -> tuple[Target, ...]:
    """The targets, each with a name that no other target and no slice has.

    A target's name is also that of its automatic slice.
    """
    targets = list(targets)
    taken = [name for target in targets for name in target.slices]
    named = []
    for target in targets:
        taken.append(free_name(target.name, taken))
        named.append(replace(target, name=taken[-1]))
    return tuple(named)


def pipeline_yaml(
    targets: Sequence[Target],
    min_score: float | None = None,
    extras: Mapping[str, object] | None = None,
    notes: Sequence[str] = (),
) -> str:
    values = {"targets": targets, "min_score": min_score, "extras": extras}
    return _render("init_pipeline.yaml.j2", **values, notes=list(map(one_line, notes)))


def dodo_py() -> str:
    return _render("init_dodo.py.j2")


def _render(template: str, **values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mutaflow.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _as_yaml
    return environment.get_template(template).render(values)


def _as_yaml(value: object) -> str:
    """A value on one line, written so that neither YAML nor Jinja2 reads it as anything else."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def represent_text(self, text: str) -> yaml.ScalarNode:
            if "{{" in text or "{%" in text:
                text = re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)
            is_plain = text.isprintable() and not any(mark in text for mark in "*![{ ")
            return self.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')

    for kind in (str, Explained):
        Dumper.add_representer(kind, Dumper.represent_text)
    listed = yaml.dump(
        [value],
        Dumper=Dumper,
        default_flow_style=True,
        allow_unicode=True,
        width=math.inf,
    )
    return listed.strip()[1:-1]
