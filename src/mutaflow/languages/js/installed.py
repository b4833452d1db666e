"""Where a target's packages and StrykerJS are installed, and which versions they are."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mutaflow.languages.js import install
from mutaflow.languages.js.node import installed_manifest, node_stamp, node_version, resolve, version_of
from mutaflow.languages.js.packages import Packages, packages_of, read_object
from mutaflow.model.config import Target
from mutaflow.system.files import digest, digest_of
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree, stamp
from mutaflow.system.walk import walk

CORE = "@stryker-mutator/core"
_NPM_RECORD = ".package-lock.json"
_OTHER_RECORDS = (".pnpm/lock.yaml", ".yarn-state.yml", ".yarn-integrity")


@dataclass(frozen=True)
class Installed:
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
def installed_for(run: Run, target: Target) -> Installed:
    """Installs whatever is missing."""
    tree, packages = run.tree, packages_of(run.tree, target)
    ready = _has_modules(tree, packages) or not any(each.dependencies for each in packages.all)
    top = tree.top if ready else install.installed_copy(run, packages)
    root = top / tree.root.relative_to(tree.top)
    core = _from_project(root, packages, CORE)
    return Installed(packages, top, root, core or install.own_stryker(run, install.PINNED) / "node_modules" / CORE)


def stamp_of(tree: Tree, packages: Packages) -> str:
    """Of the user's own install."""
    modules = tree.root / packages.root.folder / "node_modules"
    files = [modules / name for name in (_NPM_RECORD, *_OTHER_RECORDS)]
    files += [file for name in _names(packages) for file in _telling_files(_from_project(tree.root, packages, name))]
    stamps = []
    for file in files:
        with suppress(OSError):
            stamps.append(stamp(file.stat()))
    return digest_of([node_stamp(tree), stamps])


def tools_of(tree: Tree, installed: Installed) -> dict[str, str]:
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
