"""Installs that live in the cache: a project's packages, package managers, and our own StrykerJS."""

import os
import posixpath
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.js.projects import LOCK_FILES, Packages, inside, packages_of, read_object
from mutaflow.languages.js.tools import QUIET, installed_manifest, major, node_stamp, node_version, resolve, version_of
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import environment, processes
from mutaflow.system.files import built_once, cache_folder, digest, digest_of, stat_key
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree
from mutaflow.system.walk import walk

PINNED = "10.1.1"
STRYKER_PACKAGES = ("@stryker-mutator/core", "@stryker-mutator/typescript-checker")
_INSTALL_SETTINGS = ("package.json", *LOCK_FILES, "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml")
_NPM_INSTALL = ("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--include=dev")
_PNPM_INSTALL = ("pnpm", "install", "--no-frozen-lockfile", "--package-import-method=copy")
"""By itself pnpm makes hard links to its store, which the user's other projects share."""
_WRITTEN = ".written"
"""Marks an install to whose files tests have written."""
_UNUSED_FOR = 30 * 24 * 3600
_MAX_SILENCE = 1800


def tools_folder() -> Path:
    return cache_folder() / "tools"


def own_stryker(run: Run, version: str) -> Path:
    """A folder whose node_modules holds StrykerJS and its type checker."""
    specs = [f"{name}@{version}" for name in STRYKER_PACKAGES]
    return built_once(f"stryker-js-{version}", _from_npm(run, specs))


def installed_copy(run: Run, packages: Packages) -> Path:
    """A stand-in for the top of the tree, with node_modules. All clones with the same manifests share it."""
    tree = run.tree
    manifests = {_from_top(tree, path): tree.hash(path) for path in _manifests(tree, packages)}
    name = f"js-packages-{digest_of([manifests, major(node_version(tree))])[:16]}"
    was_changed = _forget_if_changed(run.outermost, tools_folder() / name)
    if was_changed:
        run.emit(PhaseBegan(Phase.REINSTALLING))
    folder = built_once(name, lambda folder: _install(run, packages, folder / "tree"))
    if was_changed:
        (folder / _WRITTEN).touch()
    folder.touch()
    return folder / "tree"


def may_be_shared(modules: Path) -> bool:
    """Whether workspaces may hold hard links to these packages: they are ours, and no test has written to them."""
    tools = tools_folder()
    return modules.is_relative_to(tools) and not (tools / modules.relative_to(tools).parts[0] / _WRITTEN).exists()


@until_refresh
def _forget_if_changed(run: Run, folder: Path) -> bool:
    """Workspaces hold hard links to these files, so a test that writes to one changes the install too."""
    with suppress(FileNotFoundError):
        done = (folder / ".done").stat().st_mtime_ns
        files = (os.path.join(place, name) for place, _, names in os.walk(folder / "tree") for name in names)
        if any(done < os.lstat(file).st_mtime_ns <= time.time_ns() for file in files):
            (folder / ".done").unlink()
            return True
    return False


def installer_of(tree: Tree, packages: Packages) -> str:
    """The package manager that the lock file names."""
    locked = [name for file, name in LOCK_FILES.items() if inside(packages.root.folder, file) in tree.files]
    named = packages.root.installer.partition("@")[0]
    if named in (locked or LOCK_FILES.values()):
        return named
    pnpm = inside(packages.root.folder, "pnpm-workspace.yaml") in tree.files
    return next(iter(locked), "pnpm" if pnpm else "npm")


def _manifests(tree: Tree, packages: Packages) -> list[str]:
    named = [inside(each.folder, name) for each in packages.all for name in _INSTALL_SETTINGS]
    archives = [path for each in packages.all for path in each.linked.values()]
    patches = tree.under(inside(packages.root.folder, "patches"))
    return [path for path in (*named, *archives, *patches) if path in tree.files]


def _from_top(tree: Tree, path: str) -> str:
    return posixpath.relpath((tree.root / path).as_posix(), tree.top.as_posix())


def _install(run: Run, packages: Packages, top: Path) -> None:
    tree = run.tree
    _prune()
    # Install scripts may read any file of their package.
    paths = {*_manifests(tree, packages), *(path for each in packages.all for path in tree.under(each.folder))}
    copies = {path: top / _from_top(tree, path) for path in paths}
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        tree.copy(path, copy)
    environment.register(environment.Copy(tree.top, top))
    installer = installer_of(tree, packages)
    path = os.pathsep.join([*map(str, programs_of(run, packages, installer)), os.environ.get("PATH", "")])
    env = {
        "PATH": path,
        "NODE_ENV": None,
        "YARN_NODE_LINKER": "node-modules",
        "YARN_NM_MODE": "classic",
        "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
    }
    argv = {"npm": _NPM_INSTALL, "pnpm": _PNPM_INSTALL, "yarn": ("yarn", "install")}
    manifest = inside(packages.root.folder, "package.json")
    run.emit(PhaseBegan(Phase.INSTALLING, subject=f"the packages of {manifest} with {installer}"))
    try:
        _run(run, argv[installer], top / _from_top(tree, packages.root.folder), env)
    finally:  # other clones share the install, and it outlives this one's files
        for copy in copies.values():
            if copy.name != "package.json":
                copy.unlink(missing_ok=True)


def programs_of(run: Run, packages: Packages, installer: str) -> list[Path]:
    """The folder that puts pnpm or yarn on PATH, unless it is there."""
    if shutil.which(installer):
        return []
    named, _, version = packages.root.installer.partition("+")[0].partition("@")
    if named != installer or not version.replace(".", "").replace("-", "").isalnum():
        version = _version_for_lock(run.tree, packages, installer)
    package = "@yarnpkg/cli-dist" if installer == "yarn" and major(version) > 1 else installer
    return [built_once(f"{installer}-{version}", _from_npm(run, [f"{package}@{version}"])) / "node_modules" / ".bin"]


def _version_for_lock(tree: Tree, packages: Packages, installer: str) -> str:
    path = inside(packages.root.folder, "yarn.lock" if installer == "yarn" else "pnpm-lock.yaml")
    head = tree.read(path)[:400] if path in tree.files else b""
    if installer == "yarn":
        return "4" if b"__metadata" in head else "1"
    return "8" if b"lockfileVersion: '6" in head else "10"


def _from_npm(run: Run, specs: Sequence[str]) -> Callable[[Path], None]:
    def build(folder: Path) -> None:
        run.emit(PhaseBegan(Phase.INSTALLING, subject=specs[0]))
        (folder / "package.json").write_text('{"private": true}\n')
        _run(run, [*_NPM_INSTALL, "--legacy-peer-deps", *specs], folder, {})

    return build


def _run(run: Run, argv: Sequence[str], folder: Path, env: processes.Env) -> None:
    log = run.log("js-install")
    finished = processes.run(argv, cwd=folder, log=log, env={**QUIET, **env}, max_silence=_MAX_SILENCE)
    if finished.code:
        raise RunFailed(
            f"`{argv[0]} install` failed",
            f"Read {log}. If you install the packages yourself, mutaflow uses your node_modules.",
            [line for line in finished.output.splitlines() if line.strip()][-15:],
        )


def _prune() -> None:
    for done in tools_folder().glob("js-packages-*/.done"):
        with suppress(FileNotFoundError):  # another run is pruning it
            if time.time() - done.parent.stat().st_mtime > _UNUSED_FOR:
                done.unlink()
                shutil.rmtree(done.parent, ignore_errors=True)


# Where a target's packages and StrykerJS are installed, and which versions they are.


CORE = "@stryker-mutator/core"
_NPM_RECORD = ".package-lock.json"
_OTHER_RECORDS = (".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity")


@dataclass(frozen=True)
class Installation:
    packages: Packages
    top: Path
    """The top of the user's tree, or of our install of its packages."""
    root: Path
    """The same, for the folder of pipeline.yaml."""
    core: Path
    """The user's StrykerJS, else ours."""

    @property
    def version(self) -> str:
        return version_of(self.core)

    @property
    def babel_from(self) -> Path:
        """A folder from which StrykerJS resolves."""
        return self.core.parents[2]

    def find(self, name: str) -> Path | None:
        """A package, as the project would import it. `links.in_workspace` gives the copy that may be run."""
        return _from_project(self.root, self.packages, name)


@until_refresh
def installed_for(run: Run, target: Target) -> Installation:
    """Installs whatever is missing."""
    tree, packages = run.tree, packages_of(run.tree, target)
    ready = _has_modules(tree, packages) or not any(each.dependencies for each in packages.all)
    top = tree.top if ready else installed_copy(run, packages)
    root = top / tree.root.relative_to(tree.top)
    core = _from_project(root, packages, CORE)
    return Installation(packages, top, root, core or own_stryker(run, PINNED) / "node_modules" / CORE)


def stamp_of(tree: Tree, packages: Packages) -> str:
    """Of the user's own install."""
    modules = tree.root / packages.root.folder / "node_modules"
    files = [modules / name for name in (_NPM_RECORD, *_OTHER_RECORDS)]
    files += [file for name in _names(packages) for file in _telling_files(_from_project(tree.root, packages, name))]
    stamps = []
    for file in files:
        with suppress(OSError):
            stamps.append(stat_key(file.stat()))
    return digest_of([node_stamp(tree), stamps])


def tools_of(tree: Tree, installed: Installation) -> dict[str, str]:
    packages = installed.packages
    direct = {
        name: [digest(file.read_bytes()) for file in _telling_files(_from_project(installed.root, packages, name))]
        for name in _names(packages)
    }
    record = _record(installed.root / packages.root.folder / "node_modules")
    return {"node": node_version(tree), "stryker": installed.version, "packages": digest_of([direct, record])}


def _has_modules(tree: Tree, packages: Packages) -> bool:
    """A node_modules that holds only a tool's cache is no install."""
    folders = {packages.project.folder, packages.root.folder}
    own = (entry for folder in folders for entry in (tree.root / folder).glob("node_modules/[!.]*"))
    declared = packages.declared
    return any(own) or (bool(declared) and all(_from_project(tree.root, packages, name) for name in declared))


def _names(packages: Packages) -> list[str]:
    return sorted({*packages.declared, CORE}.difference(packages.local))


def _from_project(root: Path, packages: Packages, name: str) -> Path | None:
    return resolve(name, Path(os.path.normpath(root / packages.project.folder)))


def _telling_files(package: Path | None) -> list[Path]:
    """The manifest and main file of an installed package; all of one that is linked from a working folder."""
    if package is None:
        return []
    if "node_modules" not in package.parts:
        return sorted(package / path for path, _ in walk(package, follow_links=True))
    main = package / str(installed_manifest(package).get("main", "index.js"))
    return [file for file in (package / "package.json", main) if file.is_file()]


def _record(modules: Path) -> object:
    """What the package manager says that it installed, less what depends on the platform where that shows."""
    if (npm := modules / _NPM_RECORD).exists():
        entries = read_object(npm.read_bytes(), str(npm)).get("packages", {})
        return {path: entry.get("version") for path, entry in entries.items() if not entry.get("optional")}
    return [digest((modules / name).read_bytes()) for name in _OTHER_RECORDS if (modules / name).exists()]
