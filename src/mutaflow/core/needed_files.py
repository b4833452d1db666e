"""Finds the git-ignored files that a target's build or tests need, after they failed without them.

The tests run with the files that were left out, and the workspace shows which of those they read.
The answer is kept beside the ledger.
From then on these files are copied, and an edit to one of them invalidates verdicts.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress

from mutaflow.core import guards
from mutaflow.core.target_model import model_of
from mutaflow.core.time_budget import OutOfTime
from mutaflow.languages import engine_for
from mutaflow.model.config import Target
from mutaflow.model.errors import MutaflowError
from mutaflow.model.events import IgnoredFilesNeeded, Phase, PhaseBegan
from mutaflow.system import cache, workspace
from mutaflow.system.ignored_files import IgnoredFiles, is_log
from mutaflow.system.run import Run
from mutaflow.system.tree import EditedDuringRun, Tree

MOST_TRIED = 64_000_000
"""The most bytes that are tried though neither the code nor the failure names them."""
_MOST_GROUPS_DROPPED = 4
"""How many groups of files the tests are tried without, the largest first."""


def learn(run: Run, targets: Iterable[Target], failure: MutaflowError) -> bool:
    """Whether the tree now takes more files, so that the work is worth doing again."""
    if any(_learn(run, target, failure) for target in targets):
        return True
    guards.release_flag(run, failure)
    return False


def _learn(run: Run, target: Target, failure: MutaflowError) -> bool:
    tree = run.tree
    tried = to_try(tree.all_ignored, tree.files, str(failure))
    if not tried or isinstance(failure, OutOfTime | EditedDuringRun) or _is_a_syntax_error(run, target, failure):
        return False
    run.emit(PhaseBegan(Phase.SEEKING_IGNORED_FILES, target.name))
    try:
        places = to_remember(tree.all_ignored, _needed_among(tried, run, target))
    finally:
        cache.remove_spare_copies(tree)
    if not places or not tree.remember_as_needed(places):
        return False
    cache.note_needed_files(tree)
    run.emit(IgnoredFilesNeeded(target.name, tuple(places)))
    return True


def _is_a_syntax_error(run: Run, target: Target, failure: MutaflowError) -> bool:
    """Whether the failure names a place at which our own parser stops too. No other file mends that."""
    with suppress(MutaflowError):
        errors = {file: code.error for file, code in model_of(run, target).program.files.items() if code.error}
        return names_one_of(errors, str(failure))
    return False


def names_one_of(errors: Mapping[str, str], failure: str) -> bool:
    """Whether a line of the failure has a file's name, and after it the line of that file's syntax error."""
    places = ((file.rpartition("/")[2], error.partition(":")[0]) for file, error in errors.items())
    return any(re.search(rf"\b{re.escape(name)}(.*\(|:){re.escape(line)}\b", failure) for name, line in places)


def _needed_among(tried: set[str], run: Run, target: Target) -> set[str]:
    """The files that were read and make a difference. Jest reads every script that there is."""
    tree, ignored = run.tree, run.tree.all_ignored

    def faults_in(other: Tree) -> set[object]:
        return _faults(run.over(other), target)

    wider = tree.with_tentative(tried)
    faults = faults_in(wider)
    read = workspace.read_in_any_workspace(wider, tried)
    if (faults and not read) or faults == faults_in(tree):
        return set()

    needed = read or tried  # tests may look for a file, and not read it
    touched = (files for files in ignored.groups.values() if not needed.isdisjoint(files))
    groups = sorted((set(files) & tried for files in touched), key=ignored.size_of, reverse=True)
    for group in groups[:_MOST_GROUPS_DROPPED]:
        if needed - group and faults == faults_in(tree.with_tentative(tried - group)):
            needed, tried = needed - group, tried - group
    return needed


def to_try(ignored: IgnoredFiles, taken: Collection[str], failure: str) -> set[str]:
    """The files to try: whole groups, the smallest first. A large one must be named somewhere."""
    left = {}
    for group, files in ignored.groups.items():
        left[group] = [path for path in files if path not in taken]
    tried: set[str] = set()
    room = MOST_TRIED
    for group in sorted(left, key=lambda group: ignored.size_of(left[group])):
        size = ignored.size_of(left[group])
        if size <= room or group in ignored.named or group.rpartition("/")[2] in failure:
            tried.update(left[group])
            room -= size
    return tried


def to_remember(ignored: IgnoredFiles, needed: Collection[str]) -> list[str]:
    """The files and folders to take from now on.

    A small folder is taken whole, since a mutant may read what the clean run did not.
    """
    places = set()
    for group, files in ignored.groups.items():
        own = [path for path in files if path in needed]
        if own and (own == files or ignored.size_of(files) <= MOST_TRIED):
            places |= {group, *filter(is_log, own)}
        else:
            places.update(own)
    return sorted(places)


def _faults(run: Run, target: Target) -> set[object]:
    """What fails with no mutant."""
    faults: set[object] = set()
    engine = engine_for(target.engine)
    try:
        with closing(engine.clean_runs(run, target, 1, target.max_silence)) as runs:
            for clean in runs:
                faults.update(test for test, failure in clean.tests.items() if failure)
                faults.update(clean.errors)
                # Times and ports differ from run to run, so a message loses its numbers.
                if message := re.sub(r"[\d.]+", "", clean.unloadable + clean.aborted):
                    faults.add(message)
    except MutaflowError as error:
        faults.add(error.what)
    return faults
