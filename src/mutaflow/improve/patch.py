"""The proven tests as a patch for `git apply`, and `--apply`, which writes them."""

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
Hashes = Mapping[str, tuple[str, str]]
"""Of each file, before and after. One that does not exist has an empty hash."""


def publish(run: Run, files: Mapping[str, bytes]) -> dict[str, tuple[str, str]]:
    """With no file, there is no patch."""
    tree = run.tree
    before = {path: tree.read(path) for path in files if path in tree.files}
    tree.require_unchanged(before)
    if files:
        diffs = (line for path, data in files.items() for line in diff(_from_top(tree, path), before.get(path), data))
        write_atomically(run.root / FILE, b"".join(diffs))
    else:
        (run.root / FILE).unlink(missing_ok=True)
    return {path: (digest(before[path]) if path in before else "", digest(data)) for path, data in files.items()}


def diff(path: str, before: bytes | None, after: bytes) -> Iterator[bytes]:
    """Of bytes, so that a BOM and CRLF are in the patch as they are in the file."""
    old, new = (_quoted(f"{side}/{path}") for side in "ab")
    yield f"diff --git {old} {new}\n".encode()
    if before is None:
        yield b"new file mode 100644\n"
    end = "\t" * (" " in path)
    yield f"--- {'/dev/null' if before is None else old + end}\n+++ {new}{end}\n".encode()
    lines = list(diff_bytes(unified_diff, BytesIO(before or b"").readlines(), BytesIO(after).readlines()))
    for line in lines[2:]:
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def require_unchanged(root: Path, hashes: Hashes) -> None:
    """A file that has its tests already is no obstacle."""
    if changed := sorted(path for path, either in hashes.items() if _hash_now(root / path) not in either):
        raise UsageError(
            f"{', '.join(changed)} changed after the new tests were proven, so nothing was written",
            "Run `mutaflow improve` without --apply: it proves the same tests again in today's files. Then apply them.",
        )


def is_applied(root: Path, hashes: Hashes) -> bool:
    return all(_hash_now(root / path) == after for path, (_, after) in hashes.items())


def apply(run: Run, files: Mapping[str, bytes], hashes: Hashes) -> None:
    require_unchanged(run.root, hashes)
    for path, data in files.items():
        rewrite(run.root / path, data, run.state)


def _hash_now(file: Path) -> str:
    return digest(file.read_bytes()) if file.exists() else ""


def _from_top(tree: Tree, path: str) -> str:
    """Git's paths start at the top of the checkout, and it knows no file behind a link."""
    file = (tree.root / path).resolve()
    return (file if file.is_relative_to(tree.top) else tree.root / path).relative_to(tree.top).as_posix()


def _quoted(path: str) -> str:
    quoted = json.dumps(path, ensure_ascii=False)
    return path if quoted == f'"{path}"' else quoted
