from types import SimpleNamespace

from mutaflow.languages.dotnet.host.inventory import inventory
from mutaflow.languages.dotnet.host.survey import Survey
from mutaflow.languages.dotnet.host.wire import Path, Ran
from mutaflow.model.mutants import Coverage, Listed, Mutant
from mutaflow.model.text import Location, Position

MEMO, CALLED_BY_IT, CALLED_BY_OTHERS_ONLY, APART = range(4)
SOMEWHERE = Location(Position(1, 1), Position(1, 2))


def test_what_a_memo_calls_gets_every_test_though_both_passes_reach_it():
    reached = {"fills": {MEMO, CALLED_BY_IT, APART}, "reads": {CALLED_BY_OTHERS_ONLY}}
    tests = {name: Ran(paths=(Path(frozenset(ids), (1,)),)) for name, ids in reached.items()}
    bench = SimpleNamespace(
        mutants=[Listed(Mutant(str(n), "A.cs", SOMEWHERE, "", ""), Coverage()) for n in range(4)],
        behind=lambda memos: {*memos, CALLED_BY_IT, CALLED_BY_OTHERS_ONLY},
    )
    listed = inventory(bench, {"Tests": Survey(tests, 0, once=frozenset({MEMO}))}).mutants
    assert [int(each.mutant.id) for each in listed if each.coverage.every_test] == [MEMO, CALLED_BY_IT]
