"""Installs that live in the cache: a project's packages, package managers, and our own StrykerJS."""

import os
import posixpath
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from mutaflow.languages.js.node import QUIET, major, node_version
from mutaflow.languages.js.packages import LOCK_FILES, Packages, inside
from mutaflow.model.errors import RunFailed
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import environment, processes
from mutaflow.system.files import built_once, cache_folder, digest_of
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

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
