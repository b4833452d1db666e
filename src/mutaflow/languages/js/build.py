"""What a target needs before its tests can run: installed packages, and its build command.

The user's own node_modules is used where there is one. Otherwise the packages are installed into
the cache, and never into the user's tree. links.py gives each workspace its copy of either.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutaflow.languages.js import tools
from mutaflow.languages.js.projects import (
    LOCK_FILES,
    MANIFEST,
    PNPM_WORKSPACE,
    Packages,
    packages_of,
    project_folder,
    read_installed,
)
from mutaflow.languages.js.tools import CORE, NODE_MODULES
from mutaflow.languages.paths import joined
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import environment, installs, processes, store
from mutaflow.system.files import digest, digest_of, read_json, stat_key
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import walk
from mutaflow.system.workspace import Workspace

_NPM_RECORD = ".package-lock.json"
_RECORDS = (_NPM_RECORD, ".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity")
"""The files in node_modules in which the package managers say what they installed."""
_INSTALL_SETTINGS = (MANIFEST, *LOCK_FILES, PNPM_WORKSPACE, ".npmrc", ".yarnrc", ".yarnrc.yml")
_INSTALL_COMMANDS = {
    "npm": tools.NPM_INSTALL,
    # By itself pnpm makes hard links to its store, which the user's other projects share.
    "pnpm": ("pnpm", "install", "--no-frozen-lockfile", "--package-import-method=copy"),
    "yarn": ("yarn", "install"),
}
_INSTALL_ENV = {
    "NODE_ENV": None,
    "YARN_NODE_LINKER": "node-modules",
    "YARN_NM_MODE": "classic",
    "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
}
_WRITTEN = ".written"
"""The file that marks an install to whose files tests have written."""
_UNUSED_FOR = 30 * 24 * 3600
"""The seconds after which an install that no run has used is removed."""


# Where the packages are


@dataclass(frozen=True)
class Installation:
    """Where a target's packages and its StrykerJS are installed."""

    packages: Packages
    top: Path
    """The top of the user's tree, or of our install of its packages."""
    root: Path
    """The folder in `top` that stands for the folder of pipeline.yaml."""
    stryker: Path
    """The user's StrykerJS, or else ours."""

    @property
    def stryker_version(self) -> str:
        return read_installed(self.stryker).version

    @property
    def babel_from(self) -> Path:
        """A folder from which StrykerJS, and so its Babel, resolves."""
        return self.stryker.parents[2]

    def find(self, name: str) -> Path | None:
        """The package that the project would import. Run only its copy: `links.in_workspace`."""
        return _resolve(self.root, self.packages, name)


@until_refresh
def installation_for(run: Run, target: Target) -> Installation:
    """Finds the target's packages and StrykerJS, and installs whatever is missing."""
    tree = run.tree
    packages = packages_of(tree, target)
    has_dependencies = any(package.dependencies for package in packages.all)
    needs_install = has_dependencies and not has_own_install(tree, packages)
    top = _cached_install(run, packages) if needs_install else tree.top
    root = top / tree.root.relative_to(tree.top)
    stryker = _resolve(root, packages, CORE)
    if stryker is None:
        stryker = tools.own_stryker(run, tools.PINNED) / NODE_MODULES / CORE
    return Installation(packages, top, root, stryker)


def install_cache_key(tree: Tree, packages: Packages) -> str:
    """A text that changes when Node or the user's own install does. It hashes no package."""
    modules = tree.root / packages.root.folder / NODE_MODULES
    files = [modules / name for name in _RECORDS]
    for name in _dependency_names(packages):
        files += _identifying_files(_resolve(tree.root, packages, name))
    stat_keys = []
    for file in files:
        with suppress(OSError):
            stat_keys.append(stat_key(file.stat()))
    return digest_of([tools.node_cache_key(tree), stat_keys])


@until_refresh
def install_version(run: Run, installation: Installation) -> str:
    """A text that changes with Node and with these packages, whoever has installed them."""
    key = install_cache_key(run.tree, installation.packages)
    return digest_of([key, str(installation.top), str(installation.stryker)])


def packages_hash(installation: Installation) -> str:
    """One hash for all the installed packages."""
    packages = installation.packages
    direct = {}
    for name in _dependency_names(packages):
        files = _identifying_files(installation.find(name))
        direct[name] = [digest(file.read_bytes()) for file in files]
    record = _install_record(installation.root / packages.root.folder / NODE_MODULES)
    return digest_of([direct, record])


def _resolve(root: Path, packages: Packages, name: str) -> Path | None:
    return tools.resolve(name, Path(os.path.normpath(root / packages.project.folder)))


def has_own_install(tree: Tree, packages: Packages) -> bool:
    """Whether the user has installed the packages. A tool's cache in node_modules is no install."""
    for folder in (packages.project.folder, packages.root.folder):
        if any((tree.root / folder).glob(f"{NODE_MODULES}/[!.]*")):
            return True
    declared = packages.declared
    return bool(declared) and all(_resolve(tree.root, packages, name) for name in declared)


def _dependency_names(packages: Packages) -> list[str]:
    return sorted({*packages.declared, CORE}.difference(packages.local))


def _identifying_files(package: Path | None) -> list[Path]:
    """The files that tell one version of a package from another.

    Those are its manifest and its main file, or all its files if it is a link to a working folder.
    """
    if package is None:
        return []
    if NODE_MODULES not in package.parts:
        return sorted(package / path for path, _ in walk(package, follow_links=True))
    files = (package / MANIFEST, package / read_installed(package).main)
    return [file for file in files if file.is_file()]


def _install_record(modules: Path) -> object:
    """What the package manager says that it installed.

    npm's optional packages are left out, because they depend on the platform.
    """
    if record := read_json(modules / _NPM_RECORD, dict[str, Any]):
        entries = record.get("packages", {}).items()
        return {path: entry.get("version") for path, entry in entries if not entry.get("optional")}
    files = [modules / name for name in _RECORDS]
    return [digest(file.read_bytes()) for file in files if file.exists()]


# Installing into the cache


def package_manager_of(tree: Tree, packages: Packages) -> str:
    """The package manager that the lock file names. `packageManager` decides among several."""

    def has(name: str) -> bool:
        return joined(packages.root.folder, name) in tree.files

    locked = [manager for lock_file, manager in LOCK_FILES.items() if has(lock_file)]
    named = packages.root.package_manager.partition("@")[0]
    if named in (locked or LOCK_FILES.values()):
        return named
    if locked:
        return locked[0]
    return "pnpm" if has(PNPM_WORKSPACE) else "npm"


def may_be_shared(modules: Path) -> bool:
    """Whether workspaces may hold hard links to these packages.

    They may if the install is ours, and no test has ever written to it.
    """
    ours = store.tools_folder()
    if not modules.is_relative_to(ours):
        return False
    install = ours / modules.relative_to(ours).parts[0]
    return not (install / _WRITTEN).exists()


def _cached_install(run: Run, packages: Packages) -> Path:
    """A folder in the cache that stands for the top of the tree, and holds its node_modules.

    All clones with the same manifests share it.
    """
    tree = run.tree
    inputs = {_from_top(tree, path): tree.hash(path) for path in _install_inputs(tree, packages)}
    key = digest_of([inputs, tools.major(tools.node_version(tree))])
    install = store.tool(f"js-packages-{key[:16]}")
    was_written = _discard_if_written(run.outermost, install)
    if was_written:
        run.emit(PhaseBegan(Phase.REINSTALLING))
    subject = f"the packages of {packages.root.manifest}"
    folder = installs.once(install, subject, lambda empty: _install(run, packages, empty / "tree"))
    if was_written:
        (folder / _WRITTEN).touch()
    folder.touch()
    return folder / "tree"


@until_refresh
def _discard_if_written(run: Run, install: store.CachedFolder) -> bool:
    """Marks an install as unfinished if one of its files has changed, and says whether one has.

    Workspaces hold hard links to these files, so a test that writes to one changes the install.
    """
    installed_at = install.built_at
    if installed_at is None:
        return False
    with suppress(FileNotFoundError):
        times = _times(install.path / "tree")
        if any(installed_at < written <= time.time_ns() for written in times):
            install.invalidate()
            return True
    return False


def _times(top: Path) -> Iterator[int]:
    """The modification time of each file in a folder, in nanoseconds."""
    for folder, _, names in os.walk(top):
        for name in names:
            yield os.lstat(os.path.join(folder, name)).st_mtime_ns


def _install_inputs(tree: Tree, packages: Packages) -> list[str]:
    """The files that decide what gets installed: manifests, lock files, archives and patches."""
    paths = []
    for package in packages.all:
        paths += [joined(package.folder, name) for name in _INSTALL_SETTINGS]
        paths += package.linked.values()
    paths += tree.under(joined(packages.root.folder, "patches"))
    return [path for path in paths if path in tree.files]


def _from_top(tree: Tree, path: str) -> str:
    return Path(os.path.relpath(tree.root / path, tree.top)).as_posix()


def _install(run: Run, packages: Packages, top: Path) -> None:
    tree = run.tree
    _remove_unused_installs()
    paths = set(_install_inputs(tree, packages))
    for package in packages.all:  # an install script may read any file of its package
        paths.update(tree.under(package.folder))
    copies = {path: top / _from_top(tree, path) for path in paths}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        tree.copy(path, copy)
    environment.register(environment.Copy(tree.top, top))
    manager = package_manager_of(tree, packages)
    env = {**_INSTALL_ENV, "PATH": _search_path(_manager_folders(run, packages, manager))}
    subject = f"the packages of {packages.root.manifest} with {manager}"
    run.emit(PhaseBegan(Phase.INSTALLING, subject=subject))
    try:
        folder = top / _from_top(tree, packages.root.folder)
        tools.run_installer(run, _INSTALL_COMMANDS[manager], folder, env)
    finally:  # other clones share the install, and it outlives this one's files
        for copy in copies.values():
            if copy.name != MANIFEST:
                copy.unlink(missing_ok=True)


def _manager_folders(run: Run, packages: Packages, manager: str) -> list[Path]:
    """The folders that put a package manager on PATH. It is installed if the machine lacks it."""
    if shutil.which(manager):
        return []
    named, _, version = packages.root.package_manager.partition("+")[0].partition("@")
    is_plain_version = version.replace(".", "").replace("-", "").isalnum()
    if named != manager or not is_plain_version:
        version = _version_for_lock_file(run.tree, packages, manager)
    is_modern_yarn = manager == "yarn" and tools.major(version) > 1
    package = "@yarnpkg/cli-dist" if is_modern_yarn else manager
    folder = tools.installed_tool(run, f"{manager}-{version}", [f"{package}@{version}"])
    return [folder / NODE_MODULES / ".bin"]


def _version_for_lock_file(tree: Tree, packages: Packages, manager: str) -> str:
    """The major version of Yarn or pnpm that reads the project's lock file."""
    path = joined(packages.root.folder, "yarn.lock" if manager == "yarn" else "pnpm-lock.yaml")
    head = tree.read(path)[:400] if path in tree.files else b""
    if manager == "yarn":
        return "4" if b"__metadata" in head else "1"
    return "8" if b"lockfileVersion: '6" in head else "10"


def _remove_unused_installs() -> None:
    for install in map(store.CachedFolder, store.tools_folder().glob("js-packages-*")):
        with suppress(OSError):  # another run is removing it
            is_built = install.built_at is not None
            if is_built and time.time() - install.path.stat().st_mtime > _UNUSED_FOR:
                install.remove()


# The project's own commands


def command_env(run: Run, target: Target, space: Workspace) -> dict[str, str | None]:
    """The variables for one of the project's commands in a workspace.

    Its PATH has the programs of the project's packages, and its package manager.
    """
    project = project_folder(space, target)
    folders = [
        folder / NODE_MODULES / ".bin"
        for folder in (project, *project.parents)
        if folder.is_relative_to(space.top.parent)
    ]
    packages = installation_for(run, target).packages
    manager = package_manager_of(run.tree, packages)
    if any(manager in script for script in packages.project.scripts.values()):
        folders += _manager_folders(run, packages, manager)
    return {
        **tools.node_env(),
        **space.env,
        # pnpm would take the workspace's links for a broken install, and mend it.
        "npm_config_verify_deps_before_run": "false",
        "pnpm_config_verify_deps_before_run": "false",
        "npm_config_loglevel": "error",
        "PATH": _search_path(folders),
    }


def in_shell(command: str) -> tuple[str, ...]:
    """The arguments that run a command line in the shell that npm would use."""
    if sys.platform == "win32":
        return ("cmd", "/d", "/s", "/c", command)
    return ("sh", "-c", command)


def run_build_command(run: Run, target: Target, space: Workspace, command: str) -> str:
    """Runs a Stryker config's `buildCommand`, and gives its output if it fails.

    It makes what the tests load from the workspace's sources, which hold the mutants by now.
    """
    ended = processes.run(
        in_shell(command),
        cwd=project_folder(space, target),
        log=run.log(f"{target.name}-build-{space.top.parent.name}"),
        env=command_env(run, target, space),
        max_silence=target.max_silence,
    )
    return f"`{command}` failed:\n{ended.output}" if ended.code else ""


def _search_path(first: list[Path]) -> str:
    return os.pathsep.join([*map(str, first), os.environ.get("PATH", "")])
