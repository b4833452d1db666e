"""Records and results that are made in a line each. A mutant stands on whole lines of `a.cs`."""

from mutaflow.core.snapshot import Record
from mutaflow.model.mutants import Coverage, Mutant, Status, Verdict
from mutaflow.model.results import Identity, Result
from mutaflow.model.text import Location, Position


def lines(first, last=None):
    return Location(Position(first, 1), Position(last or first, 2))


def result(first, last=None, status="Survived", *, reason="", mutator="M", tests="t", file="a.cs", declaration="F"):
    name = f"{first}-{last or first} {mutator}"
    return Result(
        Mutant(name, file, lines(first, last), mutator, "y"),
        Identity(name, declaration, "x", "y"),
        Coverage(frozenset(() if status == "NoCoverage" else tests)),
        status and Verdict(Status(status), reason=reason),
    )


def record(*place_and_status, **details):
    made = result(*place_and_status, **details)
    fields = dict.fromkeys(Record._fields)
    known = {name: getattr(made, name) for name in ("mutant", "identity", "coverage", "verdict")}
    return Record(**fields | known)
