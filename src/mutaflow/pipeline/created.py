"""The files that a user's stage created, which are all that `clean` deletes for it.

A stage's outputs may be a folder that people write in too, or sources that it only reformats.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from mutaflow.pipeline import hashes
from mutaflow.stage import Plan
from mutaflow.system.files import read_record, write_atomically
from mutaflow.system.run import Run

_FILE = "created.json"


@contextmanager
def recording(run: Run, plan: Plan) -> Iterator[None]:
    """Notes the outputs that come into being meanwhile, and the new content of those that did before."""
    patterns = (*plan.outputs, *plan.shared)
    before = hashes.on_disk(run.root, patterns)
    stamps, known, intact = hashes.stamps(run.root, before), _read(run), unedited(run, before)
    try:
        yield
    finally:
        after = hashes.stamps(run.root, hashes.on_disk(run.root, patterns))
        rewritten = {path for path in after if path in known and after[path] != stamps.get(path)}
        if written := sorted((after.keys() - stamps.keys()) | (rewritten & intact)):
            with run.lock(_FILE):
                kept = {path: hashed for path, hashed in _read(run).items() if (run.root / path).exists()}
                write_atomically(run.state / _FILE, json.dumps(kept | hashes.as_they_are(run.tree, written)))


def unedited(run: Run, paths: list[str]) -> set[str]:
    """Those of the files that a stage created, and that nobody else has changed since."""
    known = _read(run)
    now = hashes.as_they_are(run.tree, [path for path in paths if path in known])
    return {path for path, hashed in now.items() if hashed == known[path]}


def _read(run: Run) -> dict[str, str]:
    return read_record(run.state / _FILE, dict[str, str]) or {}
