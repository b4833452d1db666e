"""The `Engine` Protocol for JavaScript and TypeScript, over StrykerJS.

Every command imports this module. So whatever the cheap checks do not need is imported only when
it is first called.
"""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mutaflow.languages.js import checks, tools
from mutaflow.languages.js.build import installation_for
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.projects import SCRIPTS
from mutaflow.languages.protocol import (
    BuiltInJob,
    Diagnosis,
    Effect,
    Exclusions,
    FoundTarget,
    Job,
    Layout,
    Note,
    Session,
)
from mutaflow.model.config import Problem, Target
from mutaflow.model.mutants import DiscoveredMutant, Mutant
from mutaflow.model.program import Program
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Text
from mutaflow.system.run import Run, until_refresh
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.extras.protocol import ExtrasLanguage, LlmLanguage
    from mutaflow.improve.protocol import TestWriting
    from mutaflow.languages.runner import Opener

TOOL = "stryker-js"
LANGUAGE = "typescript"
SUFFIXES = SCRIPTS

_LONG_RUN_TOKENS = 20_000
_EFFECTS = {
    Effect.NOTHING: "void 0;",
    Effect.THROW: 'throw new Error("mutaflow canary");',
    Effect.LOOP: "for (;;) void 0;",
}


def find_targets(tree: Tree, note: Note) -> Sequence[FoundTarget]:
    from mutaflow.languages.js import discovery

    return discovery.find_targets(tree, note)


def unheld(run: Run, targets: Sequence[Target], files: Collection[str]) -> Sequence[str]:
    from mutaflow.languages.js import discovery

    return discovery.unheld(run, targets, files)


def ci_tools(tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
    from mutaflow.languages.js import discovery

    return discovery.ci_tools(tree, targets)


def check(tree: Tree, target: Target) -> Sequence[Problem]:
    return checks.problems(tree, target)


def likely_sources(tree: Tree, target: Target) -> Sequence[str]:
    return checks.likely_sources(tree, target)


def cache_key(tree: Tree, target: Target) -> str:
    return checks.cache_key(tree, target)


def may_depend_on(run: Run, target: Target, paths: Collection[str]) -> bool:
    from mutaflow.languages.js.dependence import may_depend_on

    return may_depend_on(run, target, paths)


def doctor(run: Run, target: Target) -> Sequence[Diagnosis]:
    from mutaflow.languages.js.doctor import diagnoses

    return diagnoses(run, target)


def layout(run: Run, target: Target) -> Layout:
    return layout_of(run, target)


def read(data: bytes) -> Text:
    from mutaflow.languages.js import syntax

    return syntax.read(data)


def copies_layout(mutant: Mutant) -> bool:
    return False


def program(run: Run, target: Target, layout: Layout) -> Program:
    return _program(run, target, layout.code)


@until_refresh
def _program(run: Run, target: Target, code: tuple[str, ...]) -> Program:
    """The target's code, parsed by the Babel of its own StrykerJS."""
    from mutaflow.languages.js import syntax

    installation = installation_for(run, target)
    return syntax.program(run, code, lambda: installation.babel_from)


def is_long(run: Run, target: Target, tokens: int) -> bool:
    return tokens >= _LONG_RUN_TOKENS


def exclusions(run: Run, target: Target) -> Exclusions:
    from mutaflow.languages.js import mutants

    return mutants.exclusions(run, target)


def guarded(effect: Effect) -> str:
    # Compilers and linters would take `if (false)` for dead code.
    return f"if ([false][0]) {{ {_EFFECTS[effect]} }}"


def build(run: Run, target: Target) -> None:
    """Installs the packages and fills a workspace. A `buildCommand` runs later, on mutated code."""
    from mutaflow.languages.js import workspaces

    with workspaces.reserved(run) as name:
        workspaces.synced(run, target, name)


def session(run: Run, job: Job) -> AbstractContextManager[Session]:
    from mutaflow.languages.js.session import open_session

    return open_session(run, job)


def mutants(run: Run, target: Target, files: tuple[str, ...]) -> Sequence[DiscoveredMutant]:
    from mutaflow.languages.js.mutants import instrument

    return instrument(run, BuiltInJob(target, files)).mutants


def test_command(run: Run, target: Target) -> "Opener":
    from mutaflow.languages.js.runners import command

    return command.opener(run, target, {})


def clean_runs(
    run: Run,
    target: Target,
    times: int,
    seconds: float,
) -> Generator[CleanRun, None, None]:
    from mutaflow.languages.js.runners import command

    return command.clean_runs(run, target, times, seconds)


def level(run: Run, target: Target) -> str:
    return ""


def viewer(run: Run, target: Target) -> str:
    return tools.viewer_script(installation_for(run, target).stryker)


def extras() -> "ExtrasLanguage":
    from mutaflow.languages.js import extras

    return extras


def llm_mutants() -> "LlmLanguage":
    from mutaflow.languages.js.extras import llm_mutants

    return llm_mutants


def test_writing() -> "TestWriting":
    from mutaflow.languages.js import test_writing

    return test_writing
