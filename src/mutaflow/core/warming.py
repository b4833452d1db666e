"""Starts what stays resident, so that the first save need not wait for it.

Caches answer for code that is unchanged, and would leave the parser and the compiler cold. So the
engine is shown an edit that exists only in memory and in the workspaces. No verdict comes of it.
"""

from random import randrange

from mutaflow.core.target_model import model_of
from mutaflow.core.verdicts import turn_on, verdicts_of
from mutaflow.languages import engine_for
from mutaflow.languages.protocol import KnownCoverage
from mutaflow.model.config import Target
from mutaflow.model.events import Phase, PhaseBegan
from mutaflow.system.run import Run
from mutaflow.system.tree import PatchedTree


class _EditedTree(PatchedTree):
    HAS_GENERATED_TESTS = False


def warm_up(run: Run, target: Target, *, with_tests: bool) -> None:
    """`with_tests` adds a dry run, unless the code is new to the ledger and so is about to have one."""
    verdicts = verdicts_of(run, target)
    run.emit(PhaseBegan(Phase.WARMING_UP, target.name))
    source = min(verdicts.target_model.layout.sources, key=run.tree.size)
    blanks = b"\n" + b" " * randrange(1000) + b"\n"  # the caches may know the last warm-up's text
    edited = run.over(_EditedTree(run.tree, {source: run.tree.read(source) + blanks}))
    with turn_on(run, target):
        model_of(edited, target)
        engine_for(target.engine).mutants(edited, target, (source,))
        if with_tests and verdicts.snapshot:
            with verdicts.target_model.session(run) as session:
                session.discover(KnownCoverage())
