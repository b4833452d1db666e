"""Finds the git-ignored files that a target's build or tests need, after they have failed without them.

The tests run once with the files that were left out, and the workspace shows which of those they read.
The answer is kept beside the ledger. From then on these files are copied, and an edit to one invalidates verdicts.
"""

from collections.abc import Collection
from contextlib import closing

from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError
from mutaflow.mutation.time_budget import OutOfTime
from mutaflow.system import cache, workspace
from mutaflow.system.console import say
from mutaflow.system.ignored_files import IgnoredFiles, is_log
from mutaflow.system.run import Run
from mutaflow.system.tree import EditedDuringRun

MOST_TRIED = 64_000_000
"""The bytes that are tried though neither the code nor the failure names them."""
_MOST_NAMED = 5


def learn(run: Run, target: Target, failure: MutaflowError) -> bool:
    """True if the tree now takes more files, so that the command is worth running again."""
    tree = run.tree
    tried = to_try(tree.all_ignored, tree.files, str(failure))
    if not tried or isinstance(failure, OutOfTime | EditedDuringRun):
        return False
    say(f"{target.name}: checking whether the tests need a file that git ignores")
    wider = tree.with_on_trial(tried)
    try:
        passes = _passes(run.over(wider), target)
        needed = workspace.read_on_trial(wider)
    finally:
        cache.remove_spare_copies(tree)
    if passes and not needed and not _passes(run.over(tree), target):  # they look for a file, and do not read it
        needed = tried
    if not needed:
        return False
    places = to_remember(tree.all_ignored, needed)
    if not tree.remember_as_needed(places):
        return False
    more = f" and {len(places) - _MOST_NAMED} more" if places[_MOST_NAMED:] else ""
    say(f"{target.name}: the tests need {', '.join(places[:_MOST_NAMED])}{more}, which git ignores; starting again")
    return True


def to_try(ignored: IgnoredFiles, taken: Collection[str], failure: str) -> set[str]:
    """Whole groups, the smallest first. A large one is tried only if something names it."""
    left = {group: [path for path in files if path not in taken] for group, files in ignored.groups.items()}
    tried: set[str] = set()
    room = MOST_TRIED
    for group in sorted(left, key=lambda group: ignored.size_of(left[group])):
        size = ignored.size_of(left[group])
        if size <= room or group in ignored.named or group.rpartition("/")[2] in failure:
            tried.update(left[group])
            room -= size
    return tried


def to_remember(ignored: IgnoredFiles, needed: Collection[str]) -> list[str]:
    """A small folder is taken whole, with the files that come later: a mutant may read what the clean run did not."""
    places = set()
    for group, files in ignored.groups.items():
        own = [path for path in files if path in needed]
        if own and (own == files or ignored.size_of(files) <= MOST_TRIED):
            places |= {group, *filter(is_log, own)}
        else:
            places.update(own)
    return sorted(places)


def _passes(run: Run, target: Target) -> bool:
    try:
        with closing(engine_for(target.engine).clean_runs(run, target, 1, target.max_silence)) as runs:
            return all(clean.passed for clean in runs)
    except MutaflowError:
        return False
