"""The settings that make Stryker's extension for VS Code use `mutaflow serve`.

People keep comments in that file, so the missing settings are put in at its top, and no byte of it changes.
"""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages import engine_for
from mutaflow.languages.documents import parse_mapping
from mutaflow.model.config import Target

EDITORS = ("vscode",)
FILE = ".vscode/settings.json"
EXTENSION = "stryker-mutator.stryker-mutator"
PROGRAM = "strykerMutator.server.path"

_BLANKS_AND_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_INDENT = re.compile(rb'^([ \t]+)"', re.MULTILINE)

Settings = Mapping[str, object]


@dataclass(frozen=True)
class Addition:
    """A file of settings, with those added that it lacked."""

    content: bytes
    added: Settings
    withheld: Settings
    """The settings that it has with another value."""


def settings_for(root: Path, targets: Sequence[Target]) -> Settings:
    """The extension never looks on PATH, so it gets the path of this very installation."""
    script = Path(sys.argv[0])
    is_a_script = script.stem == "mutaflow"
    program = (script if is_a_script else Path(sys.executable)).absolute()
    before = [] if is_a_script else ["-P", "-m", "mutaflow"]
    suffixes = {suffix[1:] for target in targets for suffix in engine_for(target.engine).SUFFIXES}
    either = ",".join(sorted(suffixes))
    return {
        PROGRAM: (program.relative_to(root) if program.is_relative_to(root) else program).as_posix(),
        "strykerMutator.server.args": [*before, "serve", "stdio"],
        "strykerMutator.watchPattern": f"**/*.{{{either}}}" if "," in either else f"**/*.{either}",
    }


def add(settings: Settings, content: bytes) -> Addition:
    """It raises UsageError if the content is not the JSON, with comments, of one object."""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    if _end_of_comments(content) == len(content):
        content += (newline if content.strip() else b"") + b"{" + newline + b"}" + newline
    document = parse_mapping(content, FILE)
    present = dict(_with_dotted_names(document))
    added = {name: value for name, value in settings.items() if name not in present}
    withheld = {name: value for name, value in settings.items() if present.get(name, value) != value}

    indent = found[1] if (found := _INDENT.search(content)) else b"  "
    lines = [newline + indent + f"{json.dumps(name)}: {json.dumps(value)}".encode() for name, value in added.items()]
    inside = _end_of_comments(content) + 1
    comma = b"," if lines and document else b""
    return Addition(content[:inside] + b",".join(lines) + comma + content[inside:], added, withheld)


def _end_of_comments(content: bytes) -> int:
    found = _BLANKS_AND_COMMENTS.match(content)
    return found.end() if found else 0


def _with_dotted_names(settings: Settings, prefix: str = "") -> Iterator[tuple[str, object]]:
    """VS Code takes `"a": {"b": 1}` for `"a.b": 1`."""
    for name, value in settings.items():
        yield prefix + name, value
        if isinstance(value, dict):
            yield from _with_dotted_names(value, f"{prefix}{name}.")
