"""The accepted tests as a patch for `git apply`, and `--apply`, which writes them itself."""

import json
from collections.abc import Iterator, Mapping
from difflib import diff_bytes, unified_diff
from io import BytesIO
from pathlib import Path

from mutaflow.model.errors import UsageError
from mutaflow.system.files import digest, rewrite, write_atomically
from mutaflow.system.run import OUTPUT, Run
from mutaflow.system.tree import Tree

FILE = f"{OUTPUT}/improve/tests.patch"
Hashes = dict[str, tuple[str, str]]
"""The hashes of each file, before the patch and after. A missing file has an empty hash."""


def publish(run: Run, files: Mapping[str, bytes]) -> Hashes:
    """Writes the patch that gives these files this content. With no file, it deletes the patch."""
    tree = run.tree
    old_files = {path: tree.read(path) for path in files if path in tree.files}
    tree.require_unchanged(old_files)

    lines: list[bytes] = []
    hashes = {}
    for path, after in files.items():
        before = old_files.get(path)
        lines += _diff(_path_for_git(tree, path), before, after)
        hashes[path] = ("" if before is None else digest(before)), digest(after)

    if files:
        write_atomically(run.root / FILE, b"".join(lines))
    else:
        (run.root / FILE).unlink(missing_ok=True)
    return hashes


def require_unchanged(root: Path, hashes: Hashes) -> None:
    """Raises unless each file is as it was before the patch, or as it is with it."""
    changed = [path for path, either in hashes.items() if _current_hash(root / path) not in either]
    if changed:
        names = ", ".join(sorted(changed))
        raise UsageError(
            f"{names} changed after the new tests were proven, so nothing was written",
            "Run `mutaflow improve` without --apply: "
            "it proves the same tests again in the current files. Then apply them.",
        )


def is_applied(root: Path, hashes: Hashes) -> bool:
    return all(_current_hash(root / path) == after for path, (_, after) in hashes.items())


def apply(run: Run, files: Mapping[str, bytes], hashes: Hashes) -> None:
    """Writes the files into the user's tree. It writes none if any has changed."""
    require_unchanged(run.root, hashes)
    for path, data in files.items():
        rewrite(run.root / path, data, run.state)


def _diff(path: str, before: bytes | None, after: bytes) -> Iterator[bytes]:
    """One file's diff. It compares bytes, so that a BOM and CRLF reach the patch as they are."""
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    end_of_name = "\t" if " " in path else ""
    yield f"diff --git {old} {new}\n".encode()
    if before is None:
        yield b"new file mode 100644\n--- /dev/null\n"
    else:
        yield f"--- {old}{end_of_name}\n".encode()
    yield f"+++ {new}{end_of_name}\n".encode()

    old_lines, new_lines = BytesIO(before or b"").readlines(), BytesIO(after).readlines()
    with_header = list(diff_bytes(unified_diff, old_lines, new_lines))
    for line in with_header[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _current_hash(file: Path) -> str:
    return digest(file.read_bytes()) if file.exists() else ""


def _path_for_git(tree: Tree, path: str) -> str:
    """The path from the top of the checkout, with links resolved: git knows no file behind one."""
    file = tree.root / path
    real = file.resolve()
    return (real if real.is_relative_to(tree.top) else file).relative_to(tree.top).as_posix()


def _quoted(path: str) -> str:
    quoted = json.dumps(path, ensure_ascii=False)
    return path if quoted == f'"{path}"' else quoted
