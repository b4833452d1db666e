"""What `clean` deletes: our own reports, and the files that a user's stage created.

A stage's outputs may be a folder that people write in too, or sources that it only reformats.
So a run notes which files came into being, and `clean` keeps all others.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from mutaflow.model.text import first_few
from mutaflow.pipeline.freshness import files_on_disk, hashes_now, stats_of
from mutaflow.pipeline.stages import Step
from mutaflow.stage import Plan
from mutaflow.system import console, lock, store
from mutaflow.system.run import OUTPUT, STATE, Run

_FORMAT = 1


@contextmanager
def noting_created_files(run: Run, plan: Plan) -> Iterator[None]:
    """Notes the outputs that a stage creates meanwhile, or writes again after it created them."""
    patterns = (*plan.outputs, *plan.shared)
    existing = files_on_disk(run.root, patterns)
    before = stats_of(run.root, existing)
    created_earlier = _created_and_unedited(run, existing)
    try:
        yield
    finally:
        after = stats_of(run.root, files_on_disk(run.root, patterns))
        created = after.keys() - before.keys()
        rewritten = {path for path in created_earlier & after.keys() if after[path] != before.get(path)}
        if written := sorted(created | rewritten):
            _note(run, written)


def clean(run: Run, step: Step, plan: Plan, never: Collection[str], *, dry_run: bool) -> None:
    """Deletes the outputs that a task created, except the files in `never` and those behind a link."""
    outputs = files_on_disk(run.root, (*plan.outputs, *plan.shared)) if plan.cleanable else []
    created = _created_and_unedited(run, outputs)
    if step.code.built_in:
        created |= {path for path in outputs if path.startswith((f"{OUTPUT}/", f"{STATE}/"))}
    protected = {run.root / path for path in never}
    for path in sorted(created):
        file = run.root / path
        # Resolving removes `..`, so a file above the root counts as one behind a link.
        is_behind_a_link = file.parent.resolve() != file.parent
        if is_behind_a_link or file in protected:
            continue
        console.show(f"{step.name}: {'would remove' if dry_run else 'removing'} {path}")
        if not dry_run:
            file.unlink()
            with suppress(OSError):  # it stops at the first folder that holds something
                os.removedirs(file.parent)
    if kept := [path for path in outputs if path not in created]:
        which = first_few(kept, 1)
        console.show(f"{step.name}: keeping {which}, which it did not create, or which changed since")


def _created_and_unedited(run: Run, paths: list[str]) -> set[str]:
    """Those of the files that a stage created, and that nobody else has changed since."""
    noted = _created_files(run).load() or {}
    current = hashes_now(run.tree, [path for path in paths if path in noted])
    return {path for path, hashed in current.items() if hashed == noted[path]}


def _note(run: Run, paths: list[str]) -> None:
    record = _created_files(run)
    with lock.for_threads(record.path):
        noted = record.load() or {}
        existing = {path: hashed for path, hashed in noted.items() if (run.root / path).exists()}
        record.save(existing | hashes_now(run.tree, paths))


def _created_files(run: Run) -> store.CachedRecord[dict[str, str]]:
    """The hash of each file that a stage created. No later run could learn that again."""
    return store.CachedRecord(run.state / "created.json", dict[str, str], _FORMAT)
