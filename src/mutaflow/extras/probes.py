"""A switch that does nothing, first in every function, beside the carriers.

Reuse must know all that a test runs, also through reflection. Built-in mutants show that, as they are everywhere.
Extras are not, so these switches are listed for their coverage, and never tested.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mutaflow.core.canaries import plant
from mutaflow.core.target_model import TargetModel
from mutaflow.extras.protocol import Extra, Injection
from mutaflow.languages.protocol import Effect
from mutaflow.model.program import Probe
from mutaflow.model.text import Span, Text
from mutaflow.syntax.disable_comments import muted

Place = tuple[str, Span]


@dataclass(frozen=True)
class Probed:
    """Each place is a switch in `texts`."""

    texts: Mapping[str, Text]
    extras: Mapping[Place, Extra]
    probes: Mapping[Place, int]
    """The declaration that each stands for, in the user's own program."""


def probed(target_model: TargetModel, carried: Injection) -> Probed:
    before = {
        file: _heeding_no_comment(carried.texts.get(file) or target_model.text(file))
        for file in target_model.state.sources
    }
    changed = {file: text for file, text in before.items() if text.value != target_model.text(file).value}
    program, statement = target_model.program.rewritten(changed), target_model.engine.guarded(Effect.NOTHING)
    texts, probes = {}, {}
    chosen = {file: _apart(program.probes(file)) for file in before}
    for file in (each for each in before if chosen[each] or each in carried.texts):
        texts[file], switches = plant(before[file], chosen[file], [statement])
        for probe, [switch] in zip(chosen[file], switches, strict=True):
            if (node := target_model.node_called.get((file, program.nodes[probe.node].name))) is not None:
                probes[file, switch] = node
    extras = {
        (each.file, _moved(switch, before[each.file], chosen[each.file], statement)): each
        for each, switch in carried.switches.items()
    }
    return Probed(texts, extras, probes)


def _heeding_no_comment(text: Text) -> Text:
    """A function under any `Stryker disable`, even one that names a single operator, would get no probe."""
    quiet = muted(text.value)
    return text if quiet == text.value else text.replace(Span(0, len(text)), quiet)


def _apart(probes: Sequence[Probe]) -> list[Probe]:
    found: list[Probe] = []
    for probe in sorted(probes, key=lambda each: each.span.start):
        if not found or found[-1].span.end <= probe.span.start:
            found.append(probe)
    return found


def _moved(switch: Span, text: Text, probes: Sequence[Probe], statement: str) -> Span:
    """A probe around an expression body holds a copy of that body, between a new opening and closing."""
    shift = 0
    for probe in (each for each in probes if each.span.start <= switch.start):
        after, end = probe.after, probe.span.end
        if switch.start < end:
            after, end = after[: after.rindex(text.cut(Span(switch.start, end)))], switch.start
        shift += len(Text(probe.before + statement + after)) - (end - probe.span.start)
    return Span(switch.start + shift, switch.end + shift)
