"""The variables that a child inherits. In a workspace, none of them leads back to the user's tree.

The folder in which a child starts decides what it gets, so no caller has to remember any of this.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from mutaflow.system import credentials, secrets
from mutaflow.system.files import cache_folder
from mutaflow.system.walk import is_a_cache

Env = Mapping[str, str | None]
"""Laid over our own environment, less its keys and tokens; None removes a variable."""

GIT_LOCATIONS = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
"""Git sets these for a hook. They would send any git command to the user's repository."""
_OF_TOOLS = re.compile(
    r"HOME|USERPROFILE|SHELL|VIRTUAL_ENV|(XDG|DOTNET|NUGET|CONDA|MAMBA|MUTAFLOW|NVM|VOLTA|COREPACK|PLAYWRIGHT|SSL)_.*"
    r"|.*(_CACHE(_FOLDER|_DIR)?|_STORE_DIR|_CA_CERTS|_CA_BUNDLE|_EXECPATH|_USERCONFIG)|(PNPM|JAVA)_HOME|NODE",
    re.IGNORECASE,
)
"""They name tools and their caches, which CI keeps in the checkout and no workspace holds."""
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH")


@dataclass(frozen=True)
class Copy:
    """A folder of ours that stands for one of the user's."""

    original: Path
    top: Path
    has_generated_tests: bool = False
    """True if it holds tests that a model wrote."""


_copies: dict[Path, Copy] = {}


def register(copy: Copy) -> None:
    """Applies to all children that start in the copy, or beside it."""
    _copies[copy.top.parent] = copy


def copy_around(folder: Path) -> Copy | None:
    return next((_copies[place] for place in (folder, *folder.parents) if place in _copies), None)


def for_child(cwd: Path, env: Env) -> dict[str, str]:
    variables: dict[str, str | None] = {**credentials.public_environment(), **env}
    if copy := copy_around(cwd):
        inherited = {
            name: value
            for name, value in variables.items()
            if value and (value == os.environ.get(name) or name in _SEARCH_PATHS)
        }
        variables |= _redirected(inherited, copy)
        if copy.has_generated_tests:
            variables |= {name: value for name, value in secrets.stand_ins().items() if name in inherited}
        variables |= dict.fromkeys((*GIT_LOCATIONS, "OLDPWD"))
        # The cache may lie in a repository: the checkout itself, or a home folder.
        variables["GIT_CEILING_DIRECTORIES"] = os.pathsep.join([str(copy.top.parent), str(cache_folder())])
    variables["PWD"] = os.path.abspath(cwd)
    return {name: value for name, value in variables.items() if value is not None}


def paths_into(top: Path) -> list[str]:
    """What the variables name in the user's tree. Tests will look for it in the workspace."""
    named = re.compile(rf"{_pattern_of(top)}[/\\]([^\s;:\"']+)")
    values = (value for name, value in os.environ.items() if not (_OF_TOOLS.fullmatch(name) or name in _SEARCH_PATHS))
    return [path.replace("\\", "/") for value in values for path in named.findall(value)]


def _redirected(variables: Mapping[str, str], copy: Copy) -> dict[str, str]:
    """Those that name a place in the user's tree, with the same place in the copy. A tool's folder stays."""
    original = re.compile(rf"{_pattern_of(copy.original)}(?=(?P<below>[^;:\"']*))")

    def counterpart(match: re.Match[str]) -> str:
        place = Path(f"{copy.original}{match['below']}")
        folders = takewhile(lambda folder: folder != copy.original, (place, *place.parents))
        return match[0] if any(folder == cache_folder() or is_a_cache(folder) for folder in folders) else str(copy.top)

    def moved(value: str) -> str:
        return original.sub(counterpart, value)

    def moved_if_copied(folder: str) -> str:
        return moved(folder) if os.path.exists(moved(folder)) else folder

    return {
        name: os.pathsep.join(map(moved_if_copied, value.split(os.pathsep))) if name in _SEARCH_PATHS else moved(value)
        for name, value in variables.items()
        if original.search(value) and not _OF_TOOLS.fullmatch(name)
    }


def _pattern_of(top: Path) -> str:
    """Matches the folder in a value, also as a shell spells it that came to it through a link."""
    spellings = {str(top), top.as_posix()}
    if os.path.isabs(shell := os.environ.get("PWD", "")):
        spellings |= {str(place) for place in (Path(shell), *Path(shell).parents) if place.resolve() == top}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return rf"(?<![\w.-])(?{'i' if os.name == 'nt' else ''}:{either})(?![\w.-])"
