"""Reading and writing mutation-baseline.json. It is the user's data: what cannot be read is never overwritten."""

import os
from dataclasses import replace
from pathlib import Path

from mutaflow.gate import conflicts, form
from mutaflow.gate.entries import REASON, Baseline
from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, make_ignored_folder, write_atomically
from mutaflow.system.run import BASELINE, STATE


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
    baseline = form.parse(text)
    files = {entry.file for entry in baseline.entries}
    return replace(baseline, existing=frozenset(file for file in files if os.path.exists(os.path.join(root, file))))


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
    return (
        conflicts.unite(*map(form.parse, conflicts.sides(text))) if conflicts.first_marker(text) else form.parse(text)
    )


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
    write_atomically(path, data, scratch=make_ignored_folder(root / STATE))
    return True


def _text(root: Path) -> str | None:
    try:
        return (root / BASELINE).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(f"{BASELINE} is not UTF-8 text", "Save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{BASELINE} cannot be read: {error.strerror}", "Make it a file that you can read.") from None
