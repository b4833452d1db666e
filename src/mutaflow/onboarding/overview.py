"""What `init` says of a draft: what is mutated, with which tests, and what is left out and why."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mutaflow.languages import engine_for
from mutaflow.languages.paths import folder_of
from mutaflow.languages.protocol import FoundTarget
from mutaflow.model.config import Explained, Target
from mutaflow.model.text import folded
from mutaflow.onboarding.first_files import PipelineDraft
from mutaflow.system import globs
from mutaflow.system.tree import Tree

_MOST_NAMED = 4


def lines(tree: Tree, found: PipelineDraft) -> Iterator[str]:
    for target in found.targets:
        slices = f", in slices {', '.join(target.slices)}" if target.slices else ""
        yield f"Target {target.name} ({target.engine}): {target.project}{slices}"
        yield from (f"  {line}" for line in _details(tree, target, found.proposals[target.project]))
    yield from (f"note: {note}" for note in found.notes)


def _details(tree: Tree, target: Target, proposal: FoundTarget) -> Iterator[str]:
    engine = engine_for(target.engine)
    folder = folder_of(target.project) if target.project in tree.files else target.project

    def named(files: Iterable[str]) -> str:
        return ", ".join(folded(sorted(file.removeprefix(f"{folder}/") for file in files), _MOST_NAMED))

    if proposal.mutated_by:
        yield f"mutates what {proposal.mutated_by} says"
    else:
        sources = {*engine.likely_sources(tree, target), *proposal.linked}
        yield f"mutates {named(sources.difference(proposal.generated)) or 'no file yet'}"
    if target.tests or proposal.tests:
        yield f"tested by {', '.join(target.tests) or named(proposal.tests)}"

    left = set(tree.under(folder)).difference(tree.git_ignored, proposal.tests)
    for reason, patterns in _patterns_by_reason(target).items():
        matched = globs.matching(left, patterns)
        # A glob for a folder holds other files than code too.
        suffixes = (*engine.SUFFIXES, *(posixpath.splitext(pattern)[1] or pattern for pattern in patterns))
        if files := [path for path in matched if path.endswith(suffixes)]:
            yield f"leaves out {reason}: {named(files)}"
        left.difference_update(matched)
    if proposal.generated:
        yield f"leaves out generated code: {named(proposal.generated)}"
    if target.ignore_calls:
        yield f"leaves out logging calls: {', '.join(target.ignore_calls)}"


def _patterns_by_reason(target: Target) -> dict[str, list[str]]:
    found = defaultdict(list)
    for pattern in (*target.exclude, *target.mutate):
        if isinstance(pattern, Explained):
            found[pattern.reason].append(pattern.removeprefix("!"))
    return found
