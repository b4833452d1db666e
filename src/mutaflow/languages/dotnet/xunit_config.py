"""The xunit.runner.json beside a built test assembly."""

import json
from pathlib import Path

from mutaflow.system.files import write_atomically

_LIST_ROWS = "preenumeratetheories"


def read(assembly: Path) -> dict[str, object]:
    """Like xunit, this ignores the case of keys, and a file that does not parse."""
    return _found(assembly)[1]


def lists_rows(assembly: Path) -> bool:
    """Whether each row of a theory is a test of its own."""
    return read(assembly).get(_LIST_ROWS) is not False


def keep_theories_whole(assembly: Path) -> None:
    path, config = _found(assembly)
    write_atomically(path, json.dumps({**config, _LIST_ROWS: False}))


def _found(assembly: Path) -> tuple[Path, dict[str, object]]:
    shared = assembly.with_name("xunit.runner.json")
    for path in (assembly.with_suffix(".xunit.runner.json"), shared):
        try:
            return path, {key.lower(): value for key, value in dict(json.loads(path.read_bytes())).items()}
        except (OSError, ValueError, TypeError):
            continue
    return shared, {}
