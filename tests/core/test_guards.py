import pytest

from mutaflow.core.guards import require_live_mutants
from mutaflow.core.snapshot import Record
from mutaflow.model.config import Target
from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, Mutant, Status, Verdict
from mutaflow.model.text import Location, Position

TARGET = Target("shop", "dotnet", "Shop.csproj")


def records(**counts):
    mutant = Mutant("1", "Shop.cs", Location(Position(3, 5), Position(3, 9)), "Equality mutation", "a > b")
    verdicts = [
        Verdict(Status(status), reason=f"why {status}") for status, count in counts.items() for _ in range(count)
    ]
    return [Record(mutant, None, Coverage(), "", None, "", verdict) for verdict in verdicts]


def test_a_flood_of_compile_errors_is_refused_but_the_share_that_a_type_checker_takes_is_not():
    require_live_mutants(TARGET, records(CompileError=70, Killed=30))
    with pytest.raises(Untrusted, match=r"(?s)95 of the 100 mutants.*Shop.cs:3:5"):
        require_live_mutants(TARGET, records(CompileError=95, Killed=5, Ignored=50))


def test_a_target_with_everything_disabled_is_refused_with_the_reason():
    with pytest.raises(Untrusted, match=r"(?s)only ignored mutants.*why Ignored"):
        require_live_mutants(TARGET, records(Ignored=4))
