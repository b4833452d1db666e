"""Mutants whose coverage a memo hides: the first test computes a value, and later ones only read it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.events import Plan
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.memo_sites import Kind, sites_in
from mutaflow.languages.js.program import program_of
from mutaflow.languages.js.sources import is_test
from mutaflow.languages.protocol import Job
from mutaflow.model.closure import closure
from mutaflow.model.mutants import Listed
from mutaflow.model.program import Node
from mutaflow.model.text import Span
from mutaflow.syntax import javascript
from mutaflow.syntax.outline import FILE
from mutaflow.syntax.tree import Source, parsed
from mutaflow.system.files import digest, read_record, write_atomically
from mutaflow.system.run import Run

_NOT_CALLS = (FILE, "<everything>", "<exports of any module>")
"""A declaration uses its own module, and reflection or an unknown import uses everything. These are not calls."""
_SITES_VERSION = 1
"""Raise it when `sites_in` finds other places."""


def hidden_by_memos(run: Run, job: Job, plan: Plan) -> frozenset[str]:
    """Mocha shows a memo when the tests run twice. Vitest and Jest load each file afresh, so the code has to tell."""
    if config_of(run, job.target).runner == "mocha":
        if plan.second_failures:  # the tests themselves need modules that are freshly loaded
            return frozenset(each.mutant.id for each in plan.mutants if each.coverage)
        return frozenset(each.mutant.id for each in plan.mutants if not each.coverage.tests.isdisjoint(plan.fillers))
    candidates = [] if job.carriers and not job.is_for_extras else passed_over(plan)
    if not candidates:
        return frozenset()
    layout = layout_of(run, job.target)
    scripts = [path for path in layout.code if javascript.dialect_of(path) and not is_test(path)]
    sites = _sites(run, job, [path for path in scripts if path not in plan.files])
    if all(kind is Kind.HOLDER for _, kind, _ in sites):
        return frozenset()
    program = program_of(run, job.target, layout)
    behind = behind_memos(program.nodes, [(kind, program.node_at(file, Span(at, at))) for file, kind, at in sites])
    if job.carriers:
        names, program = {program.nodes[node][:2] for node in behind}, program.rewritten(job.carriers)
        behind = {index for index, node in enumerate(program.nodes) if node[:2] in names}
    files = {each.mutant.file for each in candidates}
    texts = {file: job.carriers.get(file) or javascript.read(run.tree.read(file)) for file in files}
    return frozenset(
        mutant.id
        for mutant in (each.mutant for each in candidates)
        if program.node_at(mutant.file, texts[mutant.file].span(mutant.location)) in behind
    )


def passed_over(plan: Plan) -> list[Listed]:
    """Mutants that one test of a file reaches and a later one does not. `plan.tests` is in the order of the run."""
    following = {key: after for key, after in pairwise(plan.tests) if plan.tests[key].file == plan.tests[after].file}
    return [
        each
        for each in plan.mutants
        if not each.coverage.every_test
        and any(following.get(key, key) not in each.coverage.tests for key in each.coverage.tests)
    ]


def behind_memos(nodes: Sequence[Node], sites: Iterable[tuple[Kind, int]]) -> set[int]:
    """The declarations that a memo may run once in place of every time."""
    found: Mapping[Kind, set[int]] = {kind: set() for kind in Kind}
    for kind, node in sites:
        found[kind].add(node)

    def reach(starts: Iterable[int]) -> set[int]:
        return closure(starts, lambda node: [each for each in nodes[node].uses if nodes[each].name not in _NOT_CALLS])

    holders = [node for node in found[Kind.HOLDER] if found[Kind.STORE] and found[Kind.STORE] & reach([node])]
    return reach([*found[Kind.MEMO], *holders])


def _sites(run: Run, job: Job, files: Sequence[str]) -> list[tuple[str, Kind, int]]:
    """Parses only the files that changed."""
    tree = run.tree
    kept = tree.home / f"js-memo-sites-{_SITES_VERSION}" / f"{digest(job.target.name)}.json"
    known = read_record(kept, dict[str, list[tuple[Kind, int]]]) or {}
    if missing := [path for path in files if tree.hash(path) not in known]:
        sources = [Source(javascript.read(tree.read(path)), javascript.dialect_of(path)) for path in missing]
        tree.require_unchanged(missing)
        lines = javascript.dump(sources, installed_for(run, job.target).babel_from)
        for path, source, line in zip(missing, sources, lines, strict=True):
            known[tree.hash(path)] = list(sites_in(parsed(source.text, line).root))
        write_atomically(kept, json.dumps({tree.hash(path): known[tree.hash(path)] for path in files}))
    return [(path, kind, at) for path in files for kind, at in known[tree.hash(path)]]
