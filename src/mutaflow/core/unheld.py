"""The product's source files that no target holds, and of which a gate therefore says nothing.

A file that a target's `exclude` names is not among them: the reports list that decision.
"""

from collections.abc import Sequence
from dataclasses import asdict

from mutaflow.core import target_model
from mutaflow.languages import ENGINES, engine_for
from mutaflow.model.config import Target
from mutaflow.system import globs, store
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, until_refresh


def unheld_sources(run: Run, targets: Sequence[Target]) -> list[str]:
    """The files are remembered, so that a run with nothing changed reads none of them."""
    key = digest_of([target_model.tree_key(run), list(map(asdict, targets))])
    record = store.CachedRecord(run.tree.home / "unheld.json", list[str])
    return record.get(key, lambda: unheld_among(run, tuple(targets), frozenset(run.tree.files)))


@until_refresh
def unheld_among(run: Run, targets: tuple[Target, ...], paths: frozenset[str]) -> list[str]:
    tree = run.tree
    # What lies above pipeline.yaml, and is in none of its projects, is another pipeline's business.
    ours = {*tree.under("."), *target_model.own_files(run, targets)}
    files = ours.intersection(paths) - tree.git_ignored
    excluded = globs.matching(files, [pattern for target in targets for pattern in target.exclude])
    files.difference_update(excluded)
    found: set[str] = set()
    for name in ENGINES:
        own = [target for target in targets if target.engine == name]
        found.update(engine_for(name).unheld(run, own, files))
    return sorted(found)
