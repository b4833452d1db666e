"""The tools that the engine runs: Node, our own install of StrykerJS, and its HTML viewer."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from mutaflow.languages.js.projects import MANIFEST
from mutaflow.model.errors import RunFailed, UsageError
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system import installs, processes, store
from mutaflow.system.files import cache_folder, digest, stat_key
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

PINNED = "10.1.1"
"""The version of StrykerJS for a project that has none of its own."""
CORE = "@stryker-mutator/core"
STRYKER_PACKAGES = (CORE, "@stryker-mutator/typescript-checker")
NODE_MODULES = "node_modules"
NPM_INSTALL = ("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", "--include=dev")

_QUIET = {
    "NO_COLOR": "1",
    "FORCE_COLOR": None,
    "NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "DO_NOT_TRACK": "1",
}
_VERSION_FILES = (".nvmrc", ".node-version", ".tool-versions", "mise.toml")
"""The files that tell a version switcher's shim which Node to start."""
_MAX_INSTALL_SILENCE = 1800
_MOST_ERROR_LINES = 15


# Node


def node_cache_key(tree: Tree) -> str:
    """A text that changes whenever `node` may start another version."""
    program = shutil.which("node")
    if not program:
        return ""
    pins = [tree.hash(name) for name in _VERSION_FILES if name in tree.files]
    return f"{os.path.realpath(program)}:{stat_key(os.stat(program))}:{pins}"


def node_version(tree: Tree) -> str:
    def ask() -> str:
        ended = processes.capture(["node", "--version"], cwd=tree.root)
        if ended.code:
            raise UsageError("`node --version` failed", "Repair Node.", ended.errors.splitlines())
        return ended.output.strip().removeprefix("v")

    key = digest(node_cache_key(tree))
    path = cache_folder() / "node" / f"version-{key}.json"
    # A format number lets clones with different releases of mutaflow share the file.
    return store.CachedRecord(path, str, version=1).get(key, ask)


def node_env() -> dict[str, str | None]:
    """The variables for a Node process: no colour, no telemetry, and a cache of compiled code."""
    return {**_QUIET, "NODE_COMPILE_CACHE": str(cache_folder() / "node" / "compiled")}


def preload_option(script: Path) -> str:
    """The words in NODE_OPTIONS that load a script first."""
    return f"--require {json.dumps(str(script), ensure_ascii=False)}"


def path_in_json(path: Path) -> str:
    """A path as a JSON or JavaScript string spells it, without the quotes."""
    return json.dumps(str(path), ensure_ascii=False)[1:-1]


def major(version: str) -> int:
    """The first number of a version, or 0 if it starts with none."""
    first = version.partition(".")[0]
    return int(first) if first.isdecimal() else 0


def resolve(name: str, start: Path) -> Path | None:
    """The real folder of the package that an import in `start` would get."""
    for folder in (start, *start.parents):
        package = folder / NODE_MODULES / name
        if (package / MANIFEST).exists():
            return package.resolve()
    return None


# Tools that we install from npm


def own_stryker(run: Run, version: str) -> Path:
    """A folder in the cache whose node_modules holds StrykerJS and its type checker."""
    specifiers = [f"{name}@{version}" for name in STRYKER_PACKAGES]
    return installed_tool(run, f"stryker-js-{version}", specifiers)


def installed_tool(run: Run, name: str, specifiers: Sequence[str]) -> Path:
    """A folder in the cache whose node_modules holds these packages. They are installed once."""

    def install(folder: Path) -> None:
        run.emit(PhaseBegan(Phase.INSTALLING, subject=specifiers[0]))
        (folder / MANIFEST).write_text('{"private": true}\n')
        run_installer(run, [*NPM_INSTALL, "--legacy-peer-deps", *specifiers], folder, {})

    return installs.once(store.tool(name), specifiers[0], install)


def run_installer(run: Run, argv: Sequence[str], folder: Path, env: processes.Env) -> None:
    """Runs a package manager, and raises RunFailed with its last lines if it fails."""
    log = run.log("js-install")
    ended = processes.run(
        argv,
        cwd=folder,
        log=log,
        env={**_QUIET, **env},
        max_silence=_MAX_INSTALL_SILENCE,
    )
    if ended.code:
        lines = [line for line in ended.output.splitlines() if line.strip()]
        raise RunFailed(
            f"`{argv[0]} install` failed",
            f"Read {log}. If you install the packages yourself, mutaflow uses your node_modules.",
            lines[-_MOST_ERROR_LINES:],
        )


def viewer_script(stryker: Path) -> str:
    """The script of the HTML viewer that comes with the StrykerJS in this folder."""
    elements = resolve("mutation-testing-elements", stryker)
    if elements is None:
        remedy = "Install your packages again."
        raise UsageError("StrykerJS is installed without its HTML viewer", remedy)
    return (elements / "dist" / "mutation-test-elements.js").read_text(encoding="utf-8")
