from mutaflow.languages.dotnet.host.rows import not_reaching, repeating_a_path
from mutaflow.languages.dotnet.host.wire import Path, Ran

PATHS = (Path(frozenset({1, 2}), (10, 11)), Path(frozenset({1}), (11, 12, 13)))


def test_a_row_is_skipped_only_if_no_row_of_its_name_reaches_the_mutant():
    assert sorted(not_reaching(2, [Ran(9.0, paths=PATHS)])) == [12, 13]


def test_a_method_that_was_asked_for_without_reaching_the_mutant_runs_whole():
    assert not_reaching(3, [Ran(9.0, paths=PATHS)]) == ()


def test_the_second_pass_keeps_a_row_of_each_path():
    assert sorted(repeating_a_path([Ran(9.0, paths=PATHS)])) == [12, 13]
