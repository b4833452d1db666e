"""The engine protocol, for StrykerJS. What starts a process is imported when it is first needed."""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from mutaflow.languages.documents import break_threshold, decoded
from mutaflow.languages.js import checks, workspaces
from mutaflow.languages.js.build import installed_for, stamp_of
from mutaflow.languages.js.config import config_file, config_of, guessed_config, read_js_config
from mutaflow.languages.js.layout import in_range, layout_of, sources_of
from mutaflow.languages.js.projects import SCRIPTS, packages_of, strings_in
from mutaflow.languages.js.tools import resolve
from mutaflow.languages.paths import nearest_file
from mutaflow.languages.protocol import Diagnosis, Effect, Exclusions, FoundTarget, Job, Layout, Note, Session
from mutaflow.model.config import Problem, Target
from mutaflow.model.errors import UsageError
from mutaflow.model.mutants import Mutant
from mutaflow.model.program import Program
from mutaflow.model.results import CleanRun
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

if TYPE_CHECKING:
    from mutaflow.extras.protocol import ExtrasLanguage, LlmLanguage
    from mutaflow.improve.protocol import TestWriting
    from mutaflow.languages.runner import Opener

TOOL = "stryker-js"
LANGUAGE = "typescript"
SUFFIXES = SCRIPTS

_DEFAULT_NODE = "24.x"
_EFFECTS = {
    Effect.NOTHING: "void 0;",
    Effect.THROW: 'throw new Error("mutaflow canary");',
    Effect.LOOP: "for (;;) void 0;",
}


def find_targets(tree: Tree, note: Note) -> Sequence[FoundTarget]:
    from mutaflow.languages.js import discovery

    return [FoundTarget(target, _min_score(tree, target, note)) for target in discovery.find(tree, note)]


def _min_score(tree: Tree, target: Target, note: Note) -> float | None:
    path = config_file(tree, target)
    if not path or b"thresholds" not in tree.read(path):  # a script is not run without cause
        return None
    try:
        keys = read_js_config(tree, path)
    except UsageError as error:
        note(f"thresholds.break is not taken: {error.what}. If it has one, set `min_score` on the verify stage")
        return None
    return break_threshold(keys, path)


def ci_tools(tree: Tree, targets: Sequence[Target]) -> Mapping[str, Sequence[str]]:
    """One version of Node: the first that a target pins, or else the default."""
    for target in targets:
        path = nearest_file(tree, target.project, ".nvmrc", ".node-version")
        text = decoded(tree.read(path)).strip() if path else ""
        if pinned := re.fullmatch(r"v?(\d+(\.\d+){0,2})", text):
            return {"node": [pinned[1] if pinned[1].count(".") == 2 else f"{pinned[1]}.x"]}
    return {"node": [_DEFAULT_NODE] if targets else []}


def check(tree: Tree, target: Target) -> Sequence[Problem]:
    return checks.problems(tree, target)


def likely_sources(tree: Tree, target: Target) -> Sequence[str]:
    return list(sources_of(tree, target, guessed_config(tree, target)))


def cache_key(tree: Tree, target: Target) -> str:
    return stamp_of(tree, packages_of(tree, target))


def doctor(run: Run, target: Target) -> Sequence[Diagnosis]:
    from mutaflow.languages.js.doctor import findings

    return findings(run, target)


def layout(run: Run, target: Target) -> Layout:
    return layout_of(run, target)


def read(data: bytes) -> Text:
    from mutaflow.languages.js import syntax

    return syntax.read(data)


def copies_layout(mutant: Mutant) -> bool:
    return False


def program(run: Run, target: Target, layout: Layout) -> Program:
    from mutaflow.languages.js.program import program_of

    return program_of(run, target, layout.code)


def is_long(run: Run, target: Target, tokens: int) -> bool:
    return tokens >= 20_000


def exclusions(run: Run, target: Target) -> Exclusions:
    config = config_of(run, target)
    ranged = {path: ranges for path, ranges in sources_of(run.tree, target, config).items() if ranges}
    texts = {path: read(run.tree.read(path)) for path in ranged}

    def selects(file: str, span: Span) -> bool:
        return file not in ranged or any(in_range(each, texts[file].location(span)) for each in ranged[file])

    excluded = list(strings_in(config.table("mutator").get("excludedMutations")))
    return Exclusions(excluded, config.options.get("ignoreStatic") is True, selects, target.ignore_calls)


def guarded(effect: Effect) -> str:
    """Compilers and linters take `if (false)` for dead code."""
    return f"if ([false][0]) {{ {_EFFECTS[effect]} }}"


def build(run: Run, target: Target) -> None:
    """A `buildCommand` runs later, on the mutated sources."""
    with workspaces.reserved(run, target) as name:
        workspaces.prepared(run, target, name)


def session(run: Run, job: Job) -> AbstractContextManager[Session]:
    from mutaflow.languages.js import session

    return session.session(run, job)


def test_command(run: Run, target: Target) -> "Opener":
    from mutaflow.languages.js.runners.command import opener

    return opener(run, target, {})


def clean_runs(run: Run, target: Target, times: int, seconds: float) -> Generator[CleanRun, None, None]:
    from mutaflow.languages.js.runners.command import clean_runs

    return clean_runs(run, target, times, seconds)


def level(run: Run, target: Target) -> str:
    return ""


def viewer(run: Run, target: Target) -> str:
    elements = resolve("mutation-testing-elements", installed_for(run, target).core)
    if elements is None:
        raise UsageError("StrykerJS is installed without its HTML viewer", "Install your packages again.")
    return (elements / "dist" / "mutation-test-elements.js").read_text(encoding="utf-8")


def extras() -> "ExtrasLanguage":
    from mutaflow.languages.js import extras

    return extras


def llm_mutants() -> "LlmLanguage":
    from mutaflow.languages.js.extras import llm_mutants

    return llm_mutants


def test_writing() -> "TestWriting":
    from mutaflow.languages.js import test_writing

    return test_writing
