"""Reading and writing mutation-baseline.json. It is the user's data: what cannot be read is never overwritten."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from mutaflow.core.gate import conflicts, form
from mutaflow.core.gate.entries import REASON, Baseline
from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, make_ignored_folder, rewrite
from mutaflow.system.run import BASELINE, STATE

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def load(root: Path) -> Baseline | None:
    """None if there is no file. An unresolved merge is refused."""
    text = _text(root)
    if text is None:
        return None
    if line := conflicts.first_marker(text):
        raise UsageError(
            f"{BASELINE}:{line}: unresolved merge conflict",
            "Resolve the other files, then run `mutaflow baseline`: it records today's survivors, keeps the reasons "
            f"from both sides, and lists any survivor that neither side accepted. Then `git add {BASELINE}`.",
        )
    return _with_todays_files(root, form.parse(text))


def require(root: Path) -> Baseline:
    if baseline := load(root):
        return baseline
    raise UsageError(
        f"there is no {BASELINE} to verify against",
        "Run `mutaflow baseline` to accept today's survivors, and commit the file.",
    )


def load_both_sides(root: Path) -> Baseline | None:
    """Like `load`, but an unresolved merge gives what either side accepted."""
    text = _text(root)
    if text is None:
        return None
    if conflicts.first_marker(text):
        return _with_todays_files(root, conflicts.unite(*map(form.parse, conflicts.sides(text))))
    return _with_todays_files(root, form.parse(text))


def reasons_stamp(root: Path) -> str:
    """Changes when the reasons may have, and parses nothing. The same for every baseline that has none."""
    path = root / BASELINE
    data = path.read_bytes() if path.is_file() else b""
    return digest(data) if f'"{REASON}"'.encode() in data else ""


def save(root: Path, baseline: Baseline) -> bool:
    """Whether the file had to change."""
    path, data = root / BASELINE, form.render(baseline).encode("utf-8", "backslashreplace")
    if path.exists() and path.read_bytes() == data:
        return False
    rewrite(path, data, make_ignored_folder(root / STATE))
    return True


def _with_todays_files(root: Path, baseline: Baseline) -> Baseline:
    files = {entry.file for entry in baseline.entries}
    existing = frozenset(file for file in files if os.path.exists(os.path.join(root, file)))

    @cache
    def code_in(file: str) -> str:
        with suppress(OSError):
            data = (root / file).read_bytes()
            text = data.decode(json.detect_encoding(data), "replace")
            return f"{_words(text)}\n{_words(_COMMENT.sub(' ', text))}"
        return ""

    standing = frozenset(
        (entry.file, entry.id)
        for entry in baseline.entries
        if entry.reason and _words(re.sub(r"\w*\.\.\.$", "", entry.original)) in code_in(entry.file)
    )
    return replace(baseline, existing=existing, standing=standing)


def _words(code: str) -> str:
    """With one space around each word and sign, and without what a formatter changes."""
    words = re.findall(r"\w+|[^\s;,()'\"]", code)
    return f" {' '.join(words)} "


def _text(root: Path) -> str | None:
    try:
        return (root / BASELINE).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(f"{BASELINE} is not UTF-8 text", "Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{BASELINE} cannot be read: {error.strerror}", "Make it a file that you can read.") from None
