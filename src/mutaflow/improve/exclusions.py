"""Suggests leaving out infrastructure and logging calls. Only a person decides on that."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

import yaml

from mutaflow.improve import protocol
from mutaflow.improve.measurement import Measurement
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import Status
from mutaflow.model.scores import count_by_file, percent
from mutaflow.model.text import counted
from mutaflow.system.files import rewrite

FILES, CALLS = "exclude", "ignore_calls"
_SCORE_UNDER, _UNCOVERED_OVER = 15, 50
_HINTS = ("Startup.*", "Program.*", "*ExceptionFilter.*", "*.Designer.cs")


@dataclass(frozen=True)
class Exclusion:
    target: str
    key: str
    """The target's list in pipeline.yaml."""
    entry: str
    reason: str

    @property
    def id(self) -> str:
        return f"{self.target} {self.key} {self.entry}"

    def __str__(self) -> str:
        return f"{'calls of ' * (self.key == CALLS)}{self.entry} \N{EM DASH} {self.reason}"


HOW_TO_EXCLUDE = "Nothing was excluded. `mutaflow improve --exclude-suggested` writes them into pipeline.yaml."


def listed(suggestions: Sequence[Exclusion]) -> str:
    return "\n    ".join(["These may not be worth testing:", *map(str, suggestions)])


def suggested(view: Measurement) -> list[Exclusion]:
    files = list(_infrastructure(view))
    if len(files) == len(view.target_model.layout.sources):
        files = []  # the target needs tests, and would have no source left
    return [*files, *_logging(view, {each.entry for each in files})]


def _infrastructure(view: Measurement) -> Iterator[Exclusion]:
    """A name is never enough."""
    for file, counts in count_by_file([view.standing.built_ins]).items():
        uncovered = 100 * counts[Status.NO_COVERAGE] / max(1, counts.scored)
        if counts.honest is not None and counts.honest < _SCORE_UNDER and uncovered > _UNCOVERED_OVER:
            hint = ", and its name suggests it" * any(fnmatchcase(PurePosixPath(file).name, each) for each in _HINTS)
            reason = f"infrastructure: it scores {percent(counts.honest)}, {percent(uncovered)} has no coverage{hint}"
            yield Exclusion(view.target_model.target.name, FILES, file, reason)


def _logging(view: Measurement, left_out: set[str]) -> Iterator[Exclusion]:
    target_model, survivors = (
        view.target_model,
        [each.result.mutant for each in view.living.values() if not each.is_extra],
    )
    files = sorted({each.file for each in survivors if each.file.endswith(target_model.engine.SUFFIXES)} - left_out)
    noise: Counter[str] = Counter()
    for file, parsed in zip(
        files, protocol.parse(target_model, [(it, target_model.text(it)) for it in files]), strict=True
    ):
        spans = [parsed.text.span(each.location) for each in survivors if each.file == file]
        for name, call in target_model.engine.test_writing().logging_calls(parsed):
            # The removal of the whole statement takes its semicolon too.
            noise[name] += sum(map(call._replace(end=call.end + 1).holds, spans))
    for name, number in sorted((+noise).items()):
        reason = f"logging: {counted(number, 'survivor')} in these calls"
        if name not in target_model.target.ignore_calls:
            yield Exclusion(target_model.target.name, CALLS, name, reason)


# The names that logging calls have, in either language.


_RECEIVERS = frozenset({"log", "logger", "logging", "console", "debug", "trace"})
_LEVELS = frozenset(
    {"log", "trace", "verbose", "debug", "info", "information", "warn", "warning", "error", "fatal", "critical"}
    | {"write", "writeline"}
)


def is_logging(callee: Sequence[str]) -> bool:
    """`callee` is the dotted name, in its parts."""
    return len(callee) > 1 and callee[-2].strip("_#").lower() in _RECEIVERS and callee[-1].lower() in _LEVELS


# Writes exclusions into pipeline.yaml. It only inserts text, so comments and layout stay as they are.


def write(file: Path, exclusions: Sequence[Exclusion], scratch: Path) -> None:
    data = file.read_bytes()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    for each in exclusions:
        text = with_exclusion(text, each)
    rewrite(file, text.encode(encoding), scratch)


def with_exclusion(text: str, exclusion: Exclusion) -> str:
    """Refuses unless the result means what the text meant, with that one entry more."""
    wanted = json.loads(json.dumps(yaml.safe_load(text), default=str))
    with suppress(yaml.YAMLError, KeyError):
        wanted["targets"][exclusion.target].setdefault(exclusion.key, []).append(exclusion.entry)
        offset, addition = _addition(text, exclusion)
        edited = text[:offset] + addition.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[offset:]
        if _unordered(yaml.safe_load(edited), exclusion) == _unordered(wanted, exclusion):
            return edited
    raise UsageError(
        f'`{exclusion.key}` of target "{exclusion.target}" is shared through an anchor, so nothing was written',
        f"Add this to it yourself: {_entry(exclusion)}",
    )


def _addition(text: str, exclusion: Exclusion) -> tuple[int, str]:
    target = _fields(_fields(yaml.compose(text, yaml.SafeLoader))["targets"])[exclusion.target]
    fields, first_key = _fields(target), target.value[0][0]
    indent = " " * first_key.start_mark.column
    in_brackets = f"\n{indent}  {_entry(exclusion, ',')}\n{indent}  "
    if listed := fields.get(exclusion.key):
        if listed.flow_style:  # type: ignore[attr-defined]
            return text.index("[", listed.start_mark.index) + 1, in_brackets
        dash = " " * listed.start_mark.column
        return _end_of_line(text, listed.value[-1].end_mark.index), f"\n{dash}- {_entry(exclusion)}"
    if target.flow_style:  # type: ignore[attr-defined]
        return first_key.start_mark.index, f"{exclusion.key}: [{in_brackets}], "
    block = f"{exclusion.key}:\n{indent}  - {_entry(exclusion)}"
    if (project := fields.get("project")) and project.start_mark.index > first_key.start_mark.index:
        return _end_of_line(text, project.end_mark.index), f"\n{indent}{block}"
    return first_key.start_mark.index, f"{block}\n{indent}"


def _entry(exclusion: Exclusion, comma: str = "") -> str:
    return f"{json.dumps(exclusion.entry, ensure_ascii=False)}{comma}  # {exclusion.reason}"


def _fields(node: yaml.Node) -> dict[str, yaml.Node]:
    return {key.value: value for key, value in node.value}


def _end_of_line(text: str, offset: int) -> int:
    return offset + len(text[offset:].partition("\n")[0].removesuffix("\r"))


def _unordered(document: object, exclusion: Exclusion) -> object:
    plain = json.loads(json.dumps(document, default=str))
    plain["targets"][exclusion.target][exclusion.key].sort(key=str)
    return plain
