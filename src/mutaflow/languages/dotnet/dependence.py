"""Whether a file may matter to a target, going by the projects' XML alone.

MSBuild would know exactly, but only after a restore. In a large solution, that would cost more for
the untouched targets than the touched ones take to test. So this may say yes too often.

A library that the mutated project itself uses does not count. It holds neither that project's
mutants nor its tests, and an edit to a shared one would otherwise have the whole solution built.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from mutaflow.languages.dotnet.projects import IMPORT_SUFFIXES, SOLUTION_SUFFIXES, ProjectFiles
from mutaflow.languages.paths import folder_of, holds
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.model.program import closure
from mutaflow.system import globs
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.walk import PROJECT_SUFFIXES

_MANIFESTS = (*PROJECT_SUFFIXES, "package.json")
"""A folder with such a file belongs to a project, of this language or another."""
_UNREAD_SUFFIXES = (".md", ".markdown", ".rst", ".adoc", *SOLUTION_SUFFIXES)
_UNREAD_FOLDERS = (".github/", "docs/")


def may_depend_on(run: Run, target: Target, paths: Collection[str]) -> bool:
    try:
        projects = closure([target.project, *target.tests], lambda path: _references(run, path))
        shipped = closure([target.project], lambda path: _references(run, path))
        named = {name for project in projects for name in _named_in(run, project)}
    except UsageError:  # a project that cannot be read is for `doctor` to report
        return True
    libraries = shipped - {target.project, *target.tests}
    own = {folder_of(project) for project in projects - libraries}
    deleted_projects = {folder_of(path) for path in paths if path.endswith(_MANIFESTS)}
    others = _project_folders(run) | deleted_projects
    foreign = [folder for folder in others if not any(holds(folder, path) for path in projects - libraries)]
    # A path with a property in it leads nowhere, so its last name has to do.
    file_names = {_file_name(name) for name in named if name not in run.tree.files}

    def matters(path: str) -> bool:
        if any(holds(folder, path) for folder in own) or path.endswith(IMPORT_SUFFIXES):
            return True
        if _file_name(path) in file_names:
            return True
        is_unread = path.lower().endswith(_UNREAD_SUFFIXES) or path.startswith(_UNREAD_FOLDERS)
        return not is_unread and not any(holds(folder, path) for folder in foreign)

    return any(map(matters, paths)) or bool(globs.matching(paths, sorted(named)))


def _references(run: Run, project: str) -> Iterator[str]:
    """The projects that one names. A path may hold a property that only MSBuild can fill in."""
    named = [name for name in _named_in(run, project) if name.lower().endswith(PROJECT_SUFFIXES)]
    yield from globs.matching(_project_files(run).paths, named)
    for name in named:
        if name not in run.tree.files:
            yield from _projects_by_name(run).get(_file_name(name), ())


def _file_name(path: str) -> str:
    return posixpath.basename(path).lower()


@until_refresh
def _named_in(run: Run, project: str) -> set[str]:
    return _project_files(run).named_in(project)


@until_refresh
def _project_files(run: Run) -> ProjectFiles:
    return ProjectFiles(run.tree)


@until_refresh
def _projects_by_name(run: Run) -> Mapping[str, list[str]]:
    by_name = defaultdict(list)
    for path in _project_files(run).paths:
        by_name[_file_name(path)].append(path)
    return by_name


@until_refresh
def _project_folders(run: Run) -> set[str]:
    return {folder_of(path) for path in run.tree.files if path.endswith(_MANIFESTS)}
