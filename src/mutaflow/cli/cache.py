"""`mutaflow cache [--clear]`: shows what the cache folder holds, or empties it."""

from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import RunFailed
from mutaflow.system import cache
from mutaflow.system.console import show
from mutaflow.system.files import cache_folder

_MOST_CLONES = 20


def configure(parser: ArgumentParser) -> None:
    clear = "delete all workspaces and tools; verdicts are kept"
    parser.add_argument("--clear", action="store_true", help=clear)


def main(arguments: Namespace) -> None:
    sizes = cache.sizes(cache.entries())
    total = sum(sizes.values())
    if arguments.clear:
        if busy := cache.empty():
            what = f"mutaflow is running in {busy[0]}, so its workspaces and the tools were kept"
            raise RunFailed(what, "Run this again when it has finished.")
        show(f"Emptied {cache_folder()}, which held {_megabytes(total)}.", bytes=total)
        return

    clones = [(size, entry.clone) for entry, size in sizes.items() if entry.clone]
    clones.sort(reverse=True)
    rows = [(size, f"workspaces of {clone}") for size, clone in clones[:_MOST_CLONES]]
    if others := clones[_MOST_CLONES:]:
        rows.append((sum(size for size, _ in others), f"workspaces of {len(others)} more clones"))
    rows.append((total - sum(size for size, _ in clones), "installed tools and packages"))
    rows.append((total, f"in {cache_folder()}. `mutaflow cache --clear` empties it."))
    for size, what in rows:
        show(f"{_megabytes(size):>12}  {what}", bytes=size)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
