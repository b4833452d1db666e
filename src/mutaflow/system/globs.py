"""Globs as pipeline.yaml writes them."""

from collections.abc import Iterable, Sequence


def matching(paths: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The paths that a pattern matches, names outright (brackets and all) or holds as a folder."""
    if not patterns:
        return []
    from wcmatch import glob

    plain = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    folders = tuple(f"{pattern}/" for pattern in plain)
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    matcher = glob.compile(plain, flags=flags)
    anywhere = glob.compile([pattern for pattern in plain if pattern.startswith("**/")], flags=flags)
    return [
        path
        for path in paths
        if path in plain
        or path.startswith(folders)
        or matcher.match(path)
        # `**` does not match `..`, but `**/Program.cs` is meant for files above pipeline.yaml too.
        or (path.startswith("../") and anywhere.match(path.replace("../", "")))
    ]


def chosen(paths: Iterable[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    """The paths that `include` matches (all, if it is empty), less those of `exclude` and of any `!pattern`."""
    wanted = [pattern for pattern in include if not pattern.startswith("!")]
    unwanted = [*exclude, *(pattern[1:] for pattern in include if pattern.startswith("!"))]
    kept = matching(paths, wanted) if wanted else list(paths)
    dropped = set(matching(kept, unwanted))
    return [path for path in kept if path not in dropped]
