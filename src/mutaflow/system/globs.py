"""Globs as pipeline.yaml writes them."""

import re
from collections.abc import Callable, Iterable, Sequence


def matching(paths: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The paths that a pattern matches, names outright (brackets and all) or holds as a folder."""
    if not patterns:
        return []
    plain = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    folders = tuple(f"{pattern}/" for pattern in plain)
    matches = _compiled(plain)
    anywhere = _compiled([pattern for pattern in plain if pattern.startswith("**/")])
    return [
        path
        for path in paths
        if path in plain
        or path.startswith(folders)
        or matches(path)
        # `**` does not match `..`, but `**/Program.cs` is meant for files above pipeline.yaml too.
        or (path.startswith("../") and anywhere(path.replace("../", "")))
    ]


def _compiled(patterns: Sequence[str]) -> Callable[[str], object]:
    """One expression for them all: wcmatch's own matcher costs several times as much a path."""
    wild = [pattern for pattern in patterns if any(sign in pattern for sign in "*?[{\\")]
    if not wild:
        return lambda _: False
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    expressions, _ = glob.translate(wild, flags=flags)
    return re.compile("|".join(expressions)).fullmatch


def chosen(paths: Iterable[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """The paths that `include` matches, less those of `exclude` and of any `!pattern`.

    An empty `include` matches all.
    """
    wanted = [pattern for pattern in include if not pattern.startswith("!")]
    unwanted = [*exclude, *(pattern[1:] for pattern in include if pattern.startswith("!"))]
    kept = matching(paths, wanted) if wanted else list(paths)
    dropped = set(matching(kept, unwanted))
    return [path for path in kept if path not in dropped]
