"""What pipeline.yaml may hold: its keys as types, and the rules for names and paths.

`model.validation` checks a file against these types, and `json_schema` turns them into
docs/pipeline.schema.json. A stage's `OPTIONS` and `FLAGS` become types here too.
"""

import math
import posixpath
from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, cast

from msgspec import UNSET, Meta, UnsetType, defstruct, field

from mutaflow.model.config import Target
from mutaflow.model.validation import Keys, Node, Scalar, described
from mutaflow.stage import Option

VERSION = 1
RESERVED = (
    *("run", "list", "info", "forget", "clean", "help", "ignore", "dumpdb", "strace", "tabcompletion", "reset-dep"),
    *("init", "explain", "audit", "stryker-net", "slices", "xunit-v3"),
)
"""The names that no stage can have: the commands of doit, and the first ones of mutaflow."""

_MAX_NAME_BYTES = 100
_FORBIDDEN_IN_A_NAME = '<>:"/\\|?*='
_WINDOWS_DEVICES = {
    *("con", "prn", "aux", "nul"),
    *(f"{port}{number}" for port in ("com", "lpt") for number in range(1, 10)),
}

# `named` and `path` below hold the rules, and word their errors. These two say the same to an editor.
_NAME = {
    "maxLength": _MAX_NAME_BYTES,
    "pattern": r'^[A-Za-z0-9_\u00aa-\uffff][^<>:"/\\|?*=\u0000-\u001f]*$',
    "not": {"pattern": "[. ]$"},
}
_PATH = {"minLength": 1, "not": {"pattern": r"\\|^/|^[A-Za-z]:"}}

_BY_NAME = Meta(extra_json_schema={"propertyNames": _NAME})
_BY_STAGE_NAME = Meta(extra_json_schema={"propertyNames": {"allOf": [_NAME, {"not": {"enum": RESERVED}}]}})

RelativePath = Annotated[str, Meta(extra_json_schema=_PATH)]
Paths = tuple[RelativePath, ...]
SliceGlobs = Annotated[
    Paths,
    Meta(min_length=1),
    described(wanted="a list of one or more globs", remedy='Write it like ["**/Rules/**"], or remove the slice.'),
]


class ShimKeys(Keys, frozen=True):
    """Test an xunit.v3 suite through a generated xunit 2 project."""

    exclude: Annotated[Paths, described("Test files that the shim leaves out.")] = ()


class TargetKeys(Keys, frozen=True):
    """One thing to mutate. Its paths start at the folder of pipeline.yaml, and have forward slashes."""

    engine: Annotated[str, described("Which Stryker makes the mutants.")]
    project: Annotated[RelativePath, described("The project file, or the folder of package.json.")]
    tests: Annotated[Paths, described("The test projects of a dotnet target.")] = ()
    mutate: Annotated[Paths, described("Mutate only these files.")] = ()
    exclude: Annotated[Paths, described("Never mutate these files.")] = ()
    ignore_calls: Annotated[
        tuple[str, ...],
        described("The mutants in these calls are Ignored, such as logger.info."),
    ] = ()
    inputs: Annotated[Paths, described("Further files that the build or the tests read.")] = ()
    slices: Annotated[
        dict[str, SliceGlobs],
        _BY_NAME,
        described("Named sets of the target's files, each with a task and a report."),
    ] = field(default_factory=dict)
    stryker: Annotated[dict[str, Any], described("The engine's own settings.")] = field(default_factory=dict)
    runner: Annotated[
        Literal["auto", "stock"],
        described("stock gives every run of the tests a new process."),
    ] = "auto"
    max_silence: Annotated[
        float,
        Meta(ge=0.1),
        described("Seconds without a sign of life after which an engine counts as hung.", remedy="Give it in seconds."),
    ] = Target.max_silence
    shim: ShimKeys | UnsetType = UNSET


CommandLine = Annotated[
    tuple[Scalar, ...],
    Meta(min_length=1),
    described(
        "A program and its arguments. No shell reads them.",
        wanted="a program and its arguments",
        remedy="No shell reads it: write it like [python, tools/x.py], with each argument in quotes.",
    ),
]


class StageKeys(Keys, frozen=True):
    """A task, or one for each target or slice. It has either `uses` or `run`."""

    uses: Annotated[str, described("A built-in stage, a ./file.py or an installed plug-in.")] | UnsetType = UNSET
    run: CommandLine | UnsetType = UNSET
    each: (
        Annotated[Literal["target", "slice"], described("One task for each target, or for each slice.")] | UnsetType
    ) = UNSET
    needs: Annotated[tuple[str, ...], described("Stages that come first.")] = ()
    options: Annotated[
        dict[str, Any],
        described("The options of the stage that `uses` names."),
    ] = field(name="with", default_factory=dict)
    inputs: Annotated[Paths, described("What the stage reads. Without them it always runs.")] | UnsetType = UNSET
    outputs: Annotated[Paths, described("What the stage writes, and `clean` deletes.")] = ()


class PipelineKeys(Keys, frozen=True):
    """The whole of a mutaflow pipeline."""

    version: Annotated[Literal[1], described("The version of this format.")]
    targets: Annotated[dict[str, TargetKeys], _BY_NAME, described("What to mutate.")]
    stages: Annotated[
        dict[str, StageKeys],
        _BY_STAGE_NAME,
        described("Each stage is a task, under mutaflow and under doit."),
    ]


def type_of(option: Option) -> Any:
    """The type of the values that an option or a flag takes."""
    words = described(option.help, remedy=option.help)
    if option.type not in (int, float):
        return Annotated[option.type, words]
    low = _bound(option.minimum, option.type, math.ceil)
    high = _bound(option.maximum, option.type, math.floor)
    return Annotated[option.type, Meta(ge=low, le=high), words]


def _bound(bound: float | None, kind: type, to_whole: Callable[[float], int]) -> float | None:
    """A bound as msgspec takes it: finite, and for a whole number, a whole one of 64 bits."""
    if bound is None or not abs(bound) < (2**63 if kind is int else math.inf):
        return None
    return to_whole(bound) if kind is int else bound


def keys_of(options: Mapping[str, Option], name: str = "Options") -> type[Keys]:
    """The type of the `with:` of a stage that declares these `OPTIONS`."""
    # An option's name need not be one that Python takes for an attribute, so the fields are numbered.
    fields = [
        (f"option{number}", type_of(option), field(name=key, default=UNSET))
        for number, (key, option) in enumerate(options.items())
    ]
    return cast(type[Keys], defstruct(name, fields, bases=(Keys,)))


def named(node: Node, kind: str) -> dict[str, Node]:
    """A mapping whose keys can be the names of tasks, files and folders on any system."""
    seen: dict[str, str] = {}
    for name, value in node.mapping().items():
        if fault := _fault_of(name):
            raise value.error(f'the {kind} name "{name}" {fault}', "Use letters, digits, - and _.")
        first = seen.setdefault(name.casefold(), name)
        if first != name:
            what = f'the {kind} names "{first}" and "{name}" differ only in case'
            raise value.error(what, "Rename one of them.")
    return node.mapping()


def _fault_of(name: str) -> str | None:
    for character in name:
        if character in _FORBIDDEN_IN_A_NAME or not character.isprintable():
            return f"holds {character!r}"
    if not (name[:1].isalnum() or name.startswith("_")) or name.endswith((".", " ")):
        return "must start with a letter or digit, and not end with a dot or space"
    if len(name.encode()) > _MAX_NAME_BYTES:
        return f"is longer than {_MAX_NAME_BYTES} bytes"
    if name.partition(".")[0].lower() in _WINDOWS_DEVICES:
        return "is a device on Windows"
    return None


def path(node: Node) -> str:
    """A path or glob, in its shortest form."""
    text = node.text()
    if not text.strip() or "\0" in text or "\n" in text:
        raise node.mismatch("a path", "Write one, relative to this file's folder.")
    if "\\" in text:
        forward = text.replace("\\", "/")
        raise node.error(f'the path "{text}" has backslashes', f'Write "{forward}".')
    if PureWindowsPath(text).anchor:
        raise node.error(f'the path "{text}" is absolute', "Write it relative to this file's folder.")
    negation = "!" if text.startswith("!") else ""
    return negation + posixpath.normpath(text.removeprefix("!"))


def paths(node: Node | None) -> tuple[str, ...]:
    """A list of paths or globs. It is empty for a key that was left out."""
    return tuple(map(path, node.items())) if node else ()
