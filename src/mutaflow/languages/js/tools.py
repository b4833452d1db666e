"""Node itself, and how it finds a package."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from mutaflow.model.errors import UsageError
from mutaflow.system import processes
from mutaflow.system.files import cache_folder, digest, stat_key, write_atomically
from mutaflow.system.tree import Tree

QUIET = {
    "NO_COLOR": "1",
    "FORCE_COLOR": None,
    "NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "YARN_ENABLE_TELEMETRY": "0",
    "DO_NOT_TRACK": "1",
}
_VERSION_FILES = (".nvmrc", ".node-version", ".tool-versions", "mise.toml")


def node_stamp(tree: Tree) -> str:
    """Changes with the program on PATH, and with the files that steer a version switcher's shim."""
    program = shutil.which("node")
    chosen = [tree.hash(name) for name in _VERSION_FILES if name in tree.files]
    return f"{os.path.realpath(program)}:{stat_key(os.stat(program))}:{chosen}" if program else ""


def node_version(tree: Tree) -> str:
    known = cache_folder() / "node" / f"version-{digest(node_stamp(tree))}"
    if not known.exists():
        answer = processes.capture(["node", "--version"], cwd=tree.root)
        if answer.code:
            raise UsageError("`node --version` failed", "Repair Node.", answer.errors.splitlines())
        write_atomically(known, answer.output.strip().removeprefix("v"))
    return known.read_text()


def node_env() -> dict[str, str | None]:
    return {**QUIET, "NODE_COMPILE_CACHE": str(cache_folder() / "node" / "compiled")}


def preloading(script: Path) -> str:
    """The words in NODE_OPTIONS that load a script first."""
    return f"--require {json.dumps(str(script), ensure_ascii=False)}"


def major(version: str) -> int:
    first = version.partition(".")[0]
    return int(first) if first.isdecimal() else 0


def resolve(name: str, start: Path) -> Path | None:
    """The real folder of the package that an import in `start` would get."""
    candidates = (folder / "node_modules" / name for folder in (start, *start.parents))
    return next((each.resolve() for each in candidates if (each / "package.json").exists()), None)


def installed_manifest(package: Path) -> dict[str, Any]:
    """Empty, if it is damaged: Node will say so if a test needs the package."""
    try:
        return dict(json.loads((package / "package.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def version_of(package: Path) -> str:
    return str(installed_manifest(package).get("version", ""))
