"""Draws one-function edits, by seed, from a report of the unedited tree."""

import codecs
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix

from benchmarks.projects import Changes, Edit
from benchmarks.verdicts import Report, ReportedMutant, ReportPosition, offset

BLOCK_MUTATORS = {"BlockStatement", "Block removal mutation"}


def function_bodies(report: Report) -> list[ReportedMutant]:
    """The outermost block mutants of the mutated files, and those of lambdas, whatever their verdicts."""
    mutated = {mutant.file for mutant, _ in report.scored}
    mutants = {mutant for mutant, _ in report.verdicts if mutant.file in mutated}
    blocks = {mutant for mutant in mutants if mutant.mutator in BLOCK_MUTATORS}

    def is_nested(block: ReportedMutant) -> bool:
        return any(other != block and other.contains(block) for other in blocks)

    def is_of_a_lambda(block: ReportedMutant) -> bool:
        source = report.sources[block.file]
        return source[: offset(source, block.start)].rstrip().endswith("=>")

    return sorted(block for block in blocks if is_of_a_lambda(block) or not is_nested(block))


def draw_edits(
    report: Report, files: Mapping[str, bytes], seed: int, tests_pass: Callable[[Changes], bool]
) -> Iterator[Edit]:
    """One edit for each function, in a seeded order."""
    bodies = function_bodies(report)
    random.Random(seed).shuffle(bodies)
    for body in bodies:
        lambdas = [other for other in bodies if other != body and body.contains(other)]
        candidates = _candidates(body, lambdas, report, files[body.file], seed)
        if edit := next((edit for edit in candidates if tests_pass(edit.after)), None):
            yield edit


def stacked(edits: Iterable[Edit], files: Mapping[str, bytes]) -> Iterator[Edit]:
    """The same edits, each made on top of those before it.

    Each must change one stretch of the unedited files.
    """
    tree: dict[str, bytes] = {}
    stretches: dict[str, list[tuple[int, int, bytes]]] = defaultdict(list)
    for edit in edits:
        before = dict(tree)
        for file, content in edit.after.items():
            stretches[file].append(_stretch(files[file], content or b""))
            tree[file] = files[file]
            for start, end, text in sorted(stretches[file], reverse=True):
                tree[file] = tree[file][:start] + text + tree[file][end:]
        yield Edit(edit.name, after=dict(tree), before=before)


def _stretch(old: bytes, new: bytes) -> tuple[int, int, bytes]:
    start = len(commonprefix([old, new]))
    tail = len(commonprefix([old[start:][::-1], new[start:][::-1]]))
    return start, len(old) - tail, new[start : len(new) - tail]


def comment_edit(file: str, content: bytes, tree: Changes) -> Edit:
    """A new first line, so that every mutant of the file moves."""
    text = content.removeprefix(codecs.BOM_UTF8)
    commented = _with_mark_of(content, b"// Only a comment.\n" + text)
    return Edit("Comment-only edit", after={**tree, file: commented}, before=tree)


def _candidates(
    body: ReportedMutant, lambdas: Sequence[ReportedMutant], report: Report, content: bytes, seed: int
) -> Iterator[Edit]:
    """The function's survivors made real, in a seeded order; then a statement that does nothing."""
    source = report.sources[body.file]

    def edit(what: str, start: ReportPosition, end: ReportPosition, text: str) -> Edit:
        edited = source[: offset(source, start)] + text + source[offset(source, end) :]
        changes = {body.file: _with_mark_of(content, edited.encode())}
        return Edit(f"{body.file}:{start.line} {what}", changes)

    # An emptied block would take its mutants with it, and make the edit unfairly cheap.
    survivors = sorted(
        mutant
        for mutant, verdict in report.verdicts
        if verdict == "Survived" and body.contains(mutant) and mutant.mutator not in BLOCK_MUTATORS
        if not any(inner.contains(mutant) for inner in lambdas)
    )
    random.Random(f"{seed} {body}").shuffle(survivors)
    for survivor in survivors:
        yield edit(survivor.mutator, survivor.start, survivor.end, survivor.replacement)
    inside = ReportPosition(body.start.line, body.start.column + len("{"))
    # It must survive compilation, or the edit would change nothing that runs.
    statement = " _ = new object();" if body.file.endswith(".cs") else " void 0;"
    yield edit("neutral statement", inside, inside, statement)


def _with_mark_of(original: bytes, edited: bytes) -> bytes:
    """Keeps the file's byte order mark, which StrykerJS's report holds and Stryker.NET's lacks."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + edited.removeprefix(codecs.BOM_UTF8)
