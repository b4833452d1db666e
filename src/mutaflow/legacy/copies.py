"""Reports and logs, where the old scripts put them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mutaflow.system.files import write_atomically
from mutaflow.system.run import OUTPUT
from mutaflow.system.tree import Tree, stamp


def prepare(tree: Tree, copies: Mapping[str, Path]) -> None:
    """An older copy must neither pass for this run's, nor count as a file that the tests may read."""
    for path, copy in copies.items():
        if copy.resolve() != tree.root / path:
            copy.unlink(missing_ok=True)


def make(tree: Tree, copies: Mapping[str, Path]) -> None:
    """Of those of our files that exist."""
    for path, copy in copies.items():
        if (tree.root / path).is_file() and copy.resolve() != tree.root / path:
            write_atomically(copy, (tree.root / path).read_bytes())


@contextmanager
def logs_gathered(tree: Tree, logfile: Path) -> Iterator[None]:
    """Joins the logs that were written meanwhile into one file."""
    if logfile.is_file() and not logfile.is_symlink():  # and not /dev/null or /dev/stdout
        logfile.unlink()
    before = _logs(tree)
    try:
        yield
    finally:
        new = [log for log, now in _logs(tree).items() if before.get(log) != now]
        logfile.parent.mkdir(parents=True, exist_ok=True)
        with logfile.open("ab") as joined:
            joined.writelines(b"== %s\n%s\n" % (log.name.encode(), log.read_bytes()) for log in new)


def _logs(tree: Tree) -> dict[Path, str]:
    return {log: stamp(log.stat()) for log in sorted((tree.root / OUTPUT / "logs").glob("*.log"))}
