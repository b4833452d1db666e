"""Finds the git-ignored files that a target's build or tests need, after they have failed without them.

The tests run with the files that were left out, and the workspace shows which of those they read.
The answer is kept beside the ledger. From then on these files are copied, and an edit to one invalidates verdicts.
"""

import re
from collections.abc import Collection
from contextlib import closing

from mutaflow.core.verdicts import OutOfTime
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError
from mutaflow.system import cache, workspace
from mutaflow.system.console import say
from mutaflow.system.ignored_files import IgnoredFiles, is_log
from mutaflow.system.run import Run
from mutaflow.system.tree import EditedDuringRun

MOST_TRIED = 64_000_000
"""The bytes that are tried though neither the code nor the failure names them."""
_MOST_DOUBTED = 4
"""The groups that the tests are tried without, the largest first."""
_MOST_NAMED = 5


def learn(run: Run, target: Target, failure: MutaflowError) -> bool:
    """True if the tree now takes more files, so that the command is worth running again."""
    tree = run.tree
    tried = to_try(tree.all_ignored, tree.files, str(failure))
    if not tried or isinstance(failure, OutOfTime | EditedDuringRun):
        return False
    say(f"{target.name}: checking whether the tests need a file that git ignores")
    try:
        places = to_remember(tree.all_ignored, _needed_among(tried, run, target))
    finally:
        cache.remove_spare_copies(tree)
    if not places or not tree.remember_as_needed(places):
        return False
    more = f" and {len(places) - _MOST_NAMED} more" if places[_MOST_NAMED:] else ""
    say(f"{target.name}: the tests need {', '.join(places[:_MOST_NAMED])}{more}, which git ignores; starting again")
    return True


def _needed_among(tried: set[str], run: Run, target: Target) -> set[str]:
    """Jest reads every script that there is, so a file that was read is needed only if it makes a difference."""
    tree, ignored = run.tree, run.tree.all_ignored
    faults = _faults(run.over(wider := tree.with_on_trial(tried)), target)
    read = workspace.read_on_trial(wider)
    if (faults and not read) or faults == _faults(run.over(tree), target):
        return set()
    needed = read or tried  # tests may look for a file, and not read it
    groups = [set(files) & tried for files in ignored.groups.values() if not needed.isdisjoint(files)]
    for group in sorted(groups, key=ignored.size_of, reverse=True)[:_MOST_DOUBTED]:
        if needed - group and faults == _faults(run.over(tree.with_on_trial(tried - group)), target):
            needed, tried = needed - group, tried - group
    return needed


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


def _faults(run: Run, target: Target) -> set[object]:
    """What fails with no mutant. Messages lose their numbers, as times and ports differ from run to run."""
    found: set[object] = set()
    try:
        with closing(engine_for(target.engine).clean_runs(run, target, 1, target.max_silence)) as runs:
            for clean in runs:
                failed = (test for test, failure in clean.tests.items() if failure)
                found.update(failed, clean.errors, {re.sub(r"[\d.]+", "", clean.unloadable + clean.aborted)} - {""})
    except MutaflowError as error:
        found.add(error.what)
    return found
