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
"""Changes to our own environment, which has lost its credentials. None removes a variable."""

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
"""The variables that git sets for a hook. They would send any git command to the user's tree."""
FILES_OF_THE_JOB = ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY")
"""The files through which a step steers its CI job. A test runner would add a report for each mutant."""
_NULL_DEVICE = r"\\.\nul" if os.name == "nt" else os.devnull
"""On Windows, Node takes a plain `nul` for the name of a file."""
_OF_TOOLS = re.compile(
    r"HOME|USERPROFILE|SHELL|VIRTUAL_ENV|(PNPM|JAVA)_HOME|NODE"
    r"|(XDG|DOTNET|NUGET|CONDA|MAMBA|MUTAFLOW|NVM|VOLTA|COREPACK|PLAYWRIGHT|SSL)_.*"
    r"|.*(_CACHE(_FOLDER|_DIR)?|_STORE_DIR|_CA_CERTS|_CA_BUNDLE|_EXECPATH|_USERCONFIG)",
    re.IGNORECASE,
)
"""The variables that name tools and their caches. CI keeps those in the checkout."""
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONPATH")
_NOT_INHERITED = frozenset({"_", "SHLVL", "PWD", "OLDPWD", *GIT_LOCATIONS, *FILES_OF_THE_JOB})
"""A shell or mutaflow sets these anew for each child."""


@dataclass(frozen=True)
class Copy:
    """A folder of ours that stands for one of the user's."""

    original: Path
    top: Path
    has_generated_tests: bool = False
    """True if it holds tests that a model wrote."""


_copies: dict[Path, Copy] = {}


def register(copy: Copy) -> None:
    """Redirects the variables of every child that starts in the copy, or beside it."""
    _copies[copy.top.parent] = copy


def copy_around(folder: Path) -> Copy | None:
    return next((_copies[place] for place in (folder, *folder.parents) if place in _copies), None)


def inherited() -> dict[str, str]:
    """The variables that builds and tests get from us."""
    variables = credentials.public_environment().items()
    return {name: value for name, value in variables if name not in _NOT_INHERITED}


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
            masked = secrets.masked_variables()
            variables |= {name: value for name, value in masked.items() if name in inherited}
        variables |= dict.fromkeys((*GIT_LOCATIONS, "OLDPWD"))
        variables |= {name: _NULL_DEVICE for name in FILES_OF_THE_JOB if variables.get(name)}
        # The cache may lie in a repository: the checkout itself, or a home folder.
        ceilings = str(copy.top.parent), str(cache_folder())
        variables["GIT_CEILING_DIRECTORIES"] = os.pathsep.join(ceilings)
    variables["PWD"] = os.path.abspath(cwd)
    return {name: value for name, value in variables.items() if value is not None}


def paths_into(top: Path) -> list[str]:
    """The paths in the user's tree that variables name. Tests will seek them in the workspace."""
    named = re.compile(rf"{_pattern_of(top)}[/\\]([^\s;:\"']+)")
    return [
        path.replace("\\", "/")
        for name, value in os.environ.items()
        if not _OF_TOOLS.fullmatch(name) and name not in _SEARCH_PATHS
        for path in named.findall(value)
    ]


def _redirected(variables: Mapping[str, str], copy: Copy) -> dict[str, str]:
    """The variables that name a place in the user's tree, changed to that place in the copy.

    A tool's folder stays as it is.
    """
    original = re.compile(rf"{_pattern_of(copy.original)}(?=(?P<below>[^;:\"']*))")

    def counterpart(match: re.Match[str]) -> str:
        place = Path(f"{copy.original}{match['below']}")
        folders = takewhile(lambda folder: folder != copy.original, (place, *place.parents))
        is_a_tools = any(folder == cache_folder() or is_a_cache(folder) for folder in folders)
        return match[0] if is_a_tools else str(copy.top)

    def moved(value: str) -> str:
        return original.sub(counterpart, value)

    def moved_if_copied(folder: str) -> str:
        return moved(folder) if os.path.exists(moved(folder)) else folder

    def moved_search_path(value: str) -> str:
        return os.pathsep.join(map(moved_if_copied, value.split(os.pathsep)))

    return {
        name: moved_search_path(value) if name in _SEARCH_PATHS else moved(value)
        for name, value in variables.items()
        if original.search(value) and not _OF_TOOLS.fullmatch(name)
    }


def _pattern_of(top: Path) -> str:
    """A pattern for the folder's path, also as a shell spells it that came there through a link."""
    spellings = {str(top), top.as_posix()}
    if os.path.isabs(shell := os.environ.get("PWD", "")):
        places = Path(shell), *Path(shell).parents
        spellings |= {str(place) for place in places if place.resolve() == top}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return rf"(?<![\w.-])(?{'i' if os.name == 'nt' else ''}:{either})(?![\w.-])"
