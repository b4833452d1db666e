"""The `Engine` for C#, over Stryker.NET.

Every command loads this module for the three calls in checks.py. Each of the others imports its
work when it is called, so that a run with nothing to do starts quickly.
"""

from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mutaflow.languages.dotnet.checks import cache_key, check, likely_sources
from mutaflow.languages.protocol import (
    CompilerCall,
    Diagnosis,
    Effect,
    Exclusions,
    FoundTarget,
    Job,
    Layout,
    Note,
    Session,
)
from mutaflow.model.config import Target
from mutaflow.model.mutants import DiscoveredMutant, Mutant
from mutaflow.model.program import Program
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.extras.protocol import ExtrasLanguage, LlmLanguage
    from mutaflow.improve.protocol import TestWriting
    from mutaflow.languages.runner import Opener

__all__ = ["cache_key", "check", "likely_sources"]

TOOL = "stryker-net"
LANGUAGE = "cs"
SUFFIXES = (".cs",)

_EFFECTS = {
    Effect.NOTHING: "",
    Effect.THROW: "throw new global::System.InvalidOperationException();",
    Effect.LOOP: "for (;;) { global::System.Threading.Thread.Sleep(100); }",
}


def find_targets(tree: Tree, note: Note) -> Sequence[FoundTarget]:
    from mutaflow.languages.dotnet import discovery

    return discovery.find_targets(tree, note)


def unheld(run: Run, targets: Sequence[Target], files: Collection[str]) -> Sequence[str]:
    if not any(path.endswith((".cs", ".razor", ".cshtml")) for path in files):
        return []
    from mutaflow.languages.dotnet import discovery

    return discovery.unheld(run.tree, targets, files)


def ci_tools(tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
    from mutaflow.languages.dotnet import discovery

    return {"dotnet": discovery.sdks_needed(tree, targets)}


def may_depend_on(run: Run, target: Target, paths: Collection[str]) -> bool:
    from mutaflow.languages.dotnet.dependence import may_depend_on

    return may_depend_on(run, target, paths)


def doctor(run: Run, target: Target) -> Sequence[Diagnosis]:
    from mutaflow.languages.dotnet.doctor import doctor

    return doctor(run, target)


def layout(run: Run, target: Target) -> Layout:
    from mutaflow.languages.dotnet.layout import layout

    return layout(run, target)


def read(data: bytes) -> Text:
    from mutaflow.languages.dotnet import syntax

    return syntax.read(data)


def copies_layout(mutant: Mutant) -> bool:
    return True


def program(run: Run, target: Target, layout: Layout) -> Program:
    from mutaflow.languages.dotnet.layout import program

    return program(run, target)


def is_long(run: Run, target: Target, tokens: int) -> bool:
    from mutaflow.languages.dotnet.config import options_of
    from mutaflow.languages.dotnet.projects import project_graph
    from mutaflow.languages.dotnet.runners.warm_host import why_no_warm_host

    options, projects = options_of(run.tree, target), project_graph(run, target).tests
    is_isolated = any(why_no_warm_host(target, project, options) for project in projects)
    return tokens >= (2000 if is_isolated else 20_000)


def exclusions(run: Run, target: Target) -> Exclusions:
    """What the user's settings leave out. `ignore-mutations` can name no extra, so it is absent."""
    from mutaflow.languages.dotnet.config import listed_in, mutate_scope, options_of

    options = options_of(run.tree, target)
    calls = tuple(listed_in(options, "ignore-methods"))
    return Exclusions(selects=mutate_scope(target, options).selects, calls=calls)


def guarded(effect: Effect) -> str:
    from mutaflow.languages.dotnet.syntax.directives import GUARD

    return f"if ({GUARD}) {{ {_EFFECTS[effect]} }}"


def compiler_call(run: Run, target: Target) -> AbstractContextManager[CompilerCall]:
    from mutaflow.languages.dotnet.build import compiler_call

    return compiler_call(run, target)


def build(run: Run, target: Target) -> None:
    from mutaflow.languages.dotnet.build import build

    build(run, target)


def session(run: Run, job: Job) -> AbstractContextManager[Session]:
    from mutaflow.languages.dotnet.session import session

    return session(run, job)


def mutants(run: Run, target: Target, files: tuple[str, ...]) -> Sequence[DiscoveredMutant]:
    from mutaflow.languages.dotnet.session import listed_mutants

    return listed_mutants(run, target, files)


def test_command(run: Run, target: Target) -> "Opener":
    from mutaflow.languages.dotnet.runners.command import open_command

    return lambda: open_command(run, target, {})


def clean_runs(
    run: Run,
    target: Target,
    times: int,
    seconds: float,
) -> Generator[CleanRun, None, None]:
    from mutaflow.languages.dotnet.runners.command import clean_runs

    return clean_runs(run, target, times, seconds)


def level(run: Run, target: Target) -> str:
    from mutaflow.languages.dotnet.config import options_of

    return str(options_of(run.tree, target).get("mutation-level", "Standard"))


def viewer(run: Run, target: Target) -> str:
    from mutaflow.languages.dotnet.tools import viewer

    return viewer(run, target)


def extras() -> "ExtrasLanguage":
    from mutaflow.languages.dotnet import extras

    return extras


def llm_mutants() -> "LlmLanguage":
    from mutaflow.languages.dotnet.extras import llm_mutants

    return llm_mutants


def test_writing() -> "TestWriting":
    from mutaflow.languages.dotnet import test_writing

    return test_writing
