"""The functions that hold survivors, under the names that reports show."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mutaflow.core.snapshot import Record
from mutaflow.core.target_model import TargetModel
from mutaflow.model.mutants import LIVING
from mutaflow.model.program import Function
from mutaflow.model.results import NamedFunction
from mutaflow.model.text import Span, Text


def functions_with_survivors(
    model: TargetModel,
    records: Iterable[Record],
) -> dict[str, tuple[NamedFunction, ...]]:
    """For each file, the functions in which a survivor starts. An outer one comes first."""
    starts = defaultdict(list)
    for record in records:
        if record.status in LIVING:
            starts[record.mutant.file].append(record.mutant.location.start)
    found = {}
    for file, positions in starts.items():
        positions.sort()
        named = named_functions(model.text(file), model.program.functions(file))
        kept = tuple(
            function
            for function in named
            if bisect_left(positions, function.body.start) < bisect_left(positions, function.body.end)
        )
        if kept:
            found[file] = kept
    return found


def named_functions(text: Text, functions: Sequence[Function]) -> Iterator[NamedFunction]:
    """Each function, with its own label joined to those of the functions around it."""
    around: list[tuple[Span, NamedFunction]] = []
    for function in sorted(functions, key=lambda function: (function.start, -function.end)):
        span = Span(function.start, function.end)
        while around and not around[-1][0].holds(span):
            around.pop()
        name, stands_alone = function.label, function.stands_alone
        if around and not stands_alone:
            outer = around[-1][1]
            name, stands_alone = " in ".join(filter(None, [name, outer.name])), outer.stands_alone
        around.append((span, NamedFunction(text.location(span), name, stands_alone)))
        yield around[-1][1]
