"""From proposals to candidates: all that can be decided without running anything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from mutaflow.improve import dialects, places
from mutaflow.improve.candidates import Candidate, Fault, Proposal, Reason, Rejection, Screened, TestFile
from mutaflow.improve.shelf import Shelf
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Parsed


def admitted(shelf: Shelf, proposals: Sequence[Proposal], kept: Sequence[Candidate]) -> Iterator[Candidate | Rejection]:
    """One for each proposal, in order. No candidate has a name that its file, or a kept one, has."""
    target_model, dialect = shelf.view.target_model, shelf.view.target_model.engine.test_writing()
    faults = {each.file: shelf.fault_of(each.file) for each in proposals}
    placed = [each for each in proposals if not faults[each.file]]
    shelf.open(each.file for each in placed)
    fragments = iter(
        dialects.parse(target_model, [(shelf.neighbour(it.file), Text(dialect.fragment(it))) for it in placed])
    )
    taken: dict[str, set[str]] = defaultdict(set)
    for candidate in kept:
        taken[candidate.file.path].add(candidate.name)
    for proposal in proposals:
        if fault := faults[proposal.file]:
            yield Rejection(proposal, "", *fault)
            continue
        file, fragment = shelf.opened[proposal.file], next(fragments)
        found = dialect.screened(fragment, file.host)
        if isinstance(found, Fault):
            yield Rejection(proposal, "", *found)
        elif not file.host.suites:
            yield Rejection(proposal, found.name, Reason.MISPLACED, f"{file.path} has no place for a test")
        else:
            endings = chain([""], map(dialect.NUMBERED.format, count(2)))
            used = file.host.names | taken[file.path]
            ending = next(each for each in endings if found.name + each not in used)
            taken[file.path].add(found.name + ending)
            yield _candidate(proposal, file, fragment, found, ending)


def _candidate(proposal: Proposal, file: TestFile, fragment: Parsed, found: Screened, ending: str) -> Candidate:
    text = fragment.text.replace(Span(found.name_end, found.name_end), ending)
    span = Span(found.span.start, found.span.end + len(ending))
    suite = proposal.suite if proposal.suite in file.host.suites else next(iter(file.host.suites))
    lines = places.lines_of(fragment, text, span)
    return Candidate(replace(proposal, code=text.cut(span)), file, suite, found.name + ending, lines, found.imports)
