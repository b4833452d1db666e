from types import SimpleNamespace

from mutaflow.languages.dotnet.dry_run import widened_for_memos
from mutaflow.model.mutants import Coverage, Test
from mutaflow.model.program import ProgramNode

USES = {"computation": (), "memo": (0,), "first": (1,), "second": (1,), "unrelated": ()}
PROGRAM = SimpleNamespace(
    nodes=[ProgramNode("A.cs", name, "", uses) for name, uses in USES.items()],
    roots=lambda test: [list(USES).index(test.name)],
    node_at=lambda file, span: 0,
)
TESTS = [Test("first", "first"), Test("second(1)", "second"), Test("second(2)", "second"), Test("other", "unrelated")]


def test_every_test_counts_only_where_one_that_could_call_the_code_was_not_seen_to():
    coverage = [Coverage(frozenset(keys)) for keys in (["first"], ["first", "second(1)"], [])]
    entry = SimpleNamespace(mutant=SimpleNamespace(file="A.cs"), span=None)
    assert [each.every_test for each in widened_for_memos(PROGRAM, TESTS, [entry] * 3, coverage)] == [
        True,
        False,
        False,
    ]
