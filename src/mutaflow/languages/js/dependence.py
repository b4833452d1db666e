"""Whether a file may matter to a target. It takes no install, and no Node."""

from collections.abc import Collection

from mutaflow.languages.js.projects import packages_of, parent_folders
from mutaflow.languages.js.references import is_setting, reachable_files
from mutaflow.languages.paths import folder_of, folders_above, holds
from mutaflow.model.config import Target
from mutaflow.system.run import Run


def may_depend_on(run: Run, target: Target, paths: Collection[str]) -> bool:
    tree, packages = run.tree, packages_of(run.tree, target)
    project = packages.project.folder
    if any(holds(project, path) for path in paths):
        return True
    reachable = reachable_files(run, packages)
    if not reachable.isdisjoint(paths):
        return True

    # No file can lead to a deleted one, so that counts if it lay in a folder with reachable files.
    above = set(parent_folders(tree, project))
    folders = set(map(folder_of, reachable)) - above
    deleted = (path for path in paths if path not in tree.files)
    return any(is_setting(path, above) or not folders.isdisjoint(folders_above(path)) for path in deleted)
