"""Exclusions: the infrastructure files and logging calls that may not be worth testing.

`improve` only suggests them. If a person agrees, they are written into pipeline.yaml.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from mutaflow.improve import protocol
from mutaflow.improve.measurement import Measurement
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import Status
from mutaflow.model.scores import count_by_file, percent
from mutaflow.model.text import counted
from mutaflow.system.files import rewrite

FILES, CALLS = "exclude", "ignore_calls"
HOW_TO_EXCLUDE = "Nothing was excluded. `mutaflow improve --exclude-suggested` writes them into pipeline.yaml."

_SCORE_UNDER = 15
_UNCOVERED_OVER = 50
_INFRASTRUCTURE_NAMES = ("Startup.*", "Program.*", "*ExceptionFilter.*", "*.Designer.cs")


@dataclass(frozen=True)
class Exclusion:
    """An entry for one of a target's lists in pipeline.yaml."""

    target: str
    key: str
    """The name of the list: `FILES` or `CALLS`."""
    entry: str
    reason: str

    @property
    def id(self) -> str:
        return f"{self.target} {self.key} {self.entry}"

    def __str__(self) -> str:
        what = f"calls of {self.entry}" if self.key == CALLS else self.entry
        return f"{what} \N{EM DASH} {self.reason}"


def suggested(measurement: Measurement) -> list[Exclusion]:
    files = list(_infrastructure_files(measurement))
    if len(files) == len(measurement.target_model.layout.sources):
        files = []  # the target needs tests, and would have no source left
    return [*files, *_logging_calls(measurement, {exclusion.entry for exclusion in files})]


def listed(suggestions: Sequence[Exclusion]) -> str:
    return "\n    ".join(["These may not be worth testing:", *map(str, suggestions)])


def _infrastructure_files(measurement: Measurement) -> Iterator[Exclusion]:
    """The files with a low score and little coverage. A telling name is never enough."""
    for file, counts in count_by_file([measurement.built_ins]).items():
        score = counts.honest
        uncovered = 100 * counts[Status.NO_COVERAGE] / max(1, counts.scored)
        if score is None or score >= _SCORE_UNDER or uncovered <= _UNCOVERED_OVER:
            continue
        reason = f"infrastructure: it scores {percent(score)}, {percent(uncovered)} has no coverage"
        if any(fnmatchcase(PurePosixPath(file).name, name) for name in _INFRASTRUCTURE_NAMES):
            reason += ", and its name suggests it"
        yield Exclusion(measurement.target_model.target.name, FILES, file, reason)


def _logging_calls(measurement: Measurement, left_out: Collection[str]) -> Iterator[Exclusion]:
    """The logging calls that have built-in survivors in them, outside the files `left_out`."""
    target_model = measurement.target_model
    engine, target = target_model.engine, target_model.target
    survivors = [item.result.mutant for item in measurement.living.values() if not item.is_extra]
    files = sorted({mutant.file for mutant in survivors}.difference(left_out))
    texts = [(file, target_model.text(file)) for file in files if file.endswith(engine.SUFFIXES)]

    survivors_by_call: Counter[str] = Counter()
    for (file, _), parsed in zip(texts, protocol.parse(target_model, texts), strict=True):
        spans = [parsed.text.span(mutant.location) for mutant in survivors if mutant.file == file]
        for name, call in engine.test_writing().logging_calls(parsed):
            statement = call._replace(end=call.end + 1)  # a mutant may remove the semicolon too
            survivors_by_call[name] += sum(map(statement.holds, spans))

    for name, number in sorted(survivors_by_call.items()):
        if number and name not in target.ignore_calls:
            reason = f"logging: {counted(number, 'survivor')} in these calls"
            yield Exclusion(target.name, CALLS, name, reason)


# Writing them into pipeline.yaml


def write(file: Path, exclusions: Sequence[Exclusion], scratch: Path) -> None:
    """Adds exclusions to pipeline.yaml. It only inserts text, so comments and layout stay."""
    data = file.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    for exclusion in exclusions:
        text = with_exclusion(text, exclusion)
    rewrite(file, text.encode(encoding), scratch)


def with_exclusion(text: str, exclusion: Exclusion) -> str:
    """The text of pipeline.yaml with one entry more. It raises if anything else would change."""
    wanted = _without_anchors(yaml.safe_load(text))
    with suppress(yaml.YAMLError, KeyError):
        wanted["targets"][exclusion.target].setdefault(exclusion.key, []).append(exclusion.entry)
        offset, addition = _insertion(text, exclusion)
        newline = "\r\n" if "\r\n" in text else "\n"
        edited = text[:offset] + addition.replace("\n", newline) + text[offset:]
        if _comparable(yaml.safe_load(edited), exclusion) == _comparable(wanted, exclusion):
            return edited
    raise UsageError(
        f'`{exclusion.key}` of target "{exclusion.target}" is shared through an anchor, so nothing was written',
        f"Add this to it yourself: {_entry(exclusion)}",
    )


def _insertion(text: str, exclusion: Exclusion) -> tuple[int, str]:
    """The offset at which to insert an exclusion, and its text in the style of what is there."""
    targets = _fields(yaml.compose(text, yaml.SafeLoader))["targets"]
    target = _fields(targets)[exclusion.target]
    fields = _fields(target)
    first_key = target.value[0][0].start_mark
    indent = " " * first_key.column
    in_brackets = f"\n{indent}  {_entry(exclusion, ',')}\n{indent}  "

    if entries := fields.get(exclusion.key):
        if _is_in_brackets(entries):
            return text.index("[", entries.start_mark.index) + 1, in_brackets
        after_the_last = _end_of_line(text, entries.value[-1].end_mark.index)
        return after_the_last, f"\n{' ' * entries.start_mark.column}- {_entry(exclusion)}"

    if _is_in_brackets(target):
        return first_key.index, f"{exclusion.key}: [{in_brackets}], "
    block = f"{exclusion.key}:\n{indent}  - {_entry(exclusion)}"
    if (project := fields.get("project")) and project.start_mark.index > first_key.index:
        return _end_of_line(text, project.end_mark.index), f"\n{indent}{block}"
    return first_key.index, f"{block}\n{indent}"


def _entry(exclusion: Exclusion, comma: str = "") -> str:
    return f"{json.dumps(exclusion.entry, ensure_ascii=False)}{comma}  # {exclusion.reason}"


def _fields(node: yaml.Node) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in node.value}


def _is_in_brackets(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _end_of_line(text: str, offset: int) -> int:
    return offset + len(text[offset:].partition("\n")[0].removesuffix("\r"))


def _without_anchors(document: object) -> Any:
    """A copy of a document in which no two places share a list."""
    return json.loads(json.dumps(document, default=str))


def _comparable(document: object, exclusion: Exclusion) -> object:
    """A copy of a document in which the exclusion's list is sorted."""
    copy = _without_anchors(document)
    copy["targets"][exclusion.target][exclusion.key].sort(key=str)
    return copy
