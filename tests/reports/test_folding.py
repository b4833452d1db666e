import json
from dataclasses import replace

import pytest
from ci.judged import Judged
from core.records import lines, result
from reports.samples import sliced

from mutaflow.ci import formats, outcome, summary
from mutaflow.model.mutants import BLOCK_COVERED, BLOCK_IS_CHECKED, BLOCK_IS_UNCHECKED, Coverage
from mutaflow.model.results import NamedFunction, survivors
from mutaflow.reports.folding import Folder, name_of
from mutaflow.reports.json_report import decode, encode_slice
from mutaflow.reports.survivors import described

ROUTE = NamedFunction(lines(2, 8), "PUT /todos/{id}", True)
INSIDE = (result(3), result(5, 5, "NoCoverage"))


def block(first, last, status="Survived", **details):
    return result(first, last, status, mutator="BlockStatement", **details)


def ignored_block(reason, **details):
    return result(2, 8, "Ignored", mutator="Block removal mutation", reason=reason, **details)


def file_of(*results, functions=(ROUTE,), target="web"):
    return sliced(*results, target=target, functions={"a.cs": functions})


def folds(*slices, but=()):
    """Each fold's first line, the first lines of its survivors, and the start of its remark."""
    found = Folder(slices).folds(survivor for survivor in survivors(slices) if survivor not in but)

    def line(mutant):
        return mutant.mutant.location.start.line

    return [(line(fold.shown), list(map(line, fold.survivors)), fold.remark.partition(":")[0]) for fold in found]


def test_a_body_that_can_go_takes_in_all_its_survivors_and_no_others():
    found = folds(file_of(result(1), block(2, 8), block(4, 6), *INSIDE, result(9)))
    assert found == [(1, [1], ""), (2, [2, 3, 4, 5], "Run but never checked"), (9, [9], "")]


def test_in_a_body_that_the_tests_need_only_a_surviving_block_folds():
    found = folds(file_of(block(2, 8, "Killed"), block(4, 6), *INSIDE))
    assert found == [(3, [3], ""), (4, [4, 5], "This whole block can go, and no test fails")]


def test_a_body_is_not_said_to_be_run_where_the_runner_sees_no_coverage():
    assert folds(file_of(replace(block(2, 8), coverage=Coverage(every_test=True)))) == [(2, [2], "Never checked")]


@pytest.mark.parametrize(
    ("inside", "remark"), [(INSIDE, "Run but never checked"), (INSIDE[1:], "Never run"), ((), "Never checked")]
)
def test_an_arrow_function_is_run_only_if_code_inside_it_is(inside, remark):
    [(_, _, found)] = folds(file_of(result(2, 8, mutator="ArrowFunction"), *inside))
    assert found == remark


def test_a_body_with_no_other_survivor_is_named_as_unchecked_and_a_block_is_not():
    assert folds(file_of(block(2, 8))) == [(2, [2], "Run but never checked")]
    assert folds(file_of(block(4, 6))) == [(4, [4], "")]


@pytest.mark.parametrize(
    ("removal", "remark"),
    [
        (ignored_block(BLOCK_IS_UNCHECKED), "Run but never checked"),
        (ignored_block(BLOCK_COVERED, tests=""), "Never run"),
        (ignored_block(BLOCK_IS_CHECKED), None),
        (ignored_block(BLOCK_COVERED), None),
    ],
)
def test_an_ignored_block_folds_only_if_it_is_known_that_it_can_go(removal, remark):
    apart = [(3, [3], ""), (5, [5], "")]
    assert folds(file_of(removal, *INSIDE)) == ([(2, [3, 5], remark)] if remark else apart)


def test_new_survivors_fold_under_an_accepted_block_which_is_not_counted():
    body = block(2, 8)
    assert folds(file_of(body, *INSIDE), but=[body]) == [(2, [3, 5], "Run but never checked")]


def test_a_block_folds_the_extras_of_its_own_target_alone():
    found = folds(file_of(block(2, 8)), file_of(result(3)), file_of(result(4), target="other"))
    assert found == [(2, [2, 3], "Run but never checked"), (4, [4], "")]


@pytest.mark.parametrize(
    ("line", "declaration", "name"),
    [
        (3, "Api.MapTodos()", "PUT /todos/{id}"),
        (9, "Api.MapTodos()", "Tick handler in Api.MapTodos()"),
        (9, "<file>", "Tick handler"),
        (1, "Api.MapTodos()", "Api.MapTodos()"),
    ],
)
def test_a_survivor_is_named_by_the_innermost_function(line, declaration, name):
    functions = NamedFunction(lines(1, 9), "", False), ROUTE, NamedFunction(lines(9), "Tick handler", False)
    assert name_of(result(line, declaration=declaration), file_of(functions=functions)) == name


@pytest.mark.parametrize("route", ["GET /", "PUT /{id}", "GET /:id/items"])
@pytest.mark.parametrize(("declaration", "place"), [("Todos.Map()", "Todos.Map()"), ("<file>", "a.cs")])
def test_a_route_with_no_prefix_of_its_own_says_where_it_is(route, declaration, place):
    owner = file_of(functions=[NamedFunction(lines(2, 8), route, True)])
    assert name_of(result(3, declaration=declaration), owner) == f"{route} in {place}"


def test_the_functions_come_back_from_a_slices_report():
    written = "".join(encode_slice(file_of(result(3, tests=())))).encode()
    assert decode(written).functions == {"a.cs": (ROUTE,)}


def test_the_console_has_one_paragraph_with_the_ids_of_all():
    part = file_of(ignored_block(BLOCK_IS_UNCHECKED), *INSIDE)
    [paragraph] = described(survivors([part]), [part])
    head, remark, *_, first, second = paragraph.text.splitlines()
    assert head == "a.cs:2:1: Survived: Block removal mutation in PUT /todos/{id}"
    assert remark.startswith("    Run but never checked")
    assert first == f"    folded:  {paragraph.fields['id']}  line 3: x  ->  y"
    assert second == f"             {paragraph.fields['folded'][0]}  line 5: x  ->  y"


def test_reviewers_see_one_finding_and_the_gate_counts_every_survivor(tmp_path):
    results = (replace(found, coverage=Coverage()) for found in (block(2, 8), *INSIDE))
    project = Judged(tmp_path).judge(*results, functions={"a.cs": (ROUTE,)})
    ended = outcome.read(tmp_path)
    [finding] = ended.new
    assert (finding.name, finding.declaration, finding.count, ended.new_count) == (ROUTE.name, "F", 3, 3)
    for text in (summary.summary(ended), project.read("StrykerOutput/overview.html")):
        assert ROUTE.name in text and "Run but never checked" in text and "stands for 3 survivors" in text
    [run] = json.loads(formats.sarif(ended))["runs"]
    assert len(run["results"]) == 1 and not run["invocations"][0]["toolExecutionNotifications"]
