"""Files that code names in a string. A test may read them, even if they are docs or lie outside its project."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping


def named_files(strings: Mapping[str, Iterable[str]], files: Collection[str], seen: Collection[str]) -> set[str]:
    """The files outside `seen` that a string names, or whose folder it names.

    The folder that a string starts from is unknown, so the nearest one above the code where it fits is taken.
    """
    unseen_at: dict[str, list[str]] = defaultdict(list)
    unseen_called: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file not in seen:
            unseen_called[file.rpartition("/")[2]].append(file)
            for place in (f"{file}/", *_folders_above(file)):
                unseen_at[place].append(file)
    if not unseen_called:
        return set()
    places = {place for file in files for place in (f"{file}/", *_folders_above(file))}
    climbs = sorted(place for place in places if place and not place.strip("./"))
    named_places, names = set(), set()
    for file, literals in strings.items():
        starts = [*_folders_above(file), *climbs]
        for parts in filter(None, map(_parts, literals)):
            path = "/".join(parts) + "/"
            if nearest := next((start + path for start in starts if start + path in places), None):
                named_places.add(nearest)
            elif "." in parts[-1]:
                names.add(parts[-1])
    return {
        *(file for place in named_places for file in unseen_at.get(place, ())),
        *(file for name in names for file in unseen_called.get(name, ())),
    }


def _parts(literal: str) -> list[str]:
    """A path's names, up to its first wildcard."""
    head, star, _ = literal.replace("\\", "/").partition("*")
    return [part for part in head.split("/")[: -1 if star else None] if part.strip(".")]


def _folders_above(file: str) -> Iterator[str]:
    """Nearest first, each with its last slash."""
    while file:
        file = file.rpartition("/")[0]
        yield f"{file}/" if file else ""
