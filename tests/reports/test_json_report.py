import json
from dataclasses import replace

import jsonschema
import pytest
from reports.samples import TESTS, context_after, new_run, result, sliced

from mutaflow.model.errors import Untrusted
from mutaflow.model.mutants import Coverage, Status, Test, Verdict
from mutaflow.reports.json_report import encode, read_scored, read_slice, write_slice
from mutaflow.reports.outputs import slice_path
from mutaflow.system import processes

PACKAGE = "mutation-testing-report-schema"


def merged(*slices):
    return json.loads("".join(encode(slices, {})))


def without_ids(slice_result):
    results = tuple(replace(one, mutant=replace(one.mutant, id="")) for one in slice_result.results)
    return replace(slice_result, results=results)


def test_a_later_run_reads_back_all_that_was_written(tmp_path):
    written = sliced(
        *(result(f"m{line}", status, line=line) for line, status in enumerate(Status, 1)),
        replace(
            result("static", file="src/é [1].js", coverage=Coverage(frozenset({"k3"}), every_test=True, static=True)),
            verdict=Verdict(Status.KILLED, ("k3", "k1"), 'expected "a"\nto be </script>', 1.25, 2),
        ),
        source='\ufeffconst face = "😀\ud800";\r\n',
    )
    write_slice(new_run(tmp_path), written)
    assert without_ids(read_slice(new_run(tmp_path), "web")) == without_ids(written)


def test_the_run_that_wrote_a_slice_does_not_read_it_back(tmp_path):
    run, written = new_run(tmp_path), sliced(result("a"))
    write_slice(run, written)
    assert read_slice(run, "web") is written


def test_mutants_that_the_same_tests_cover_share_one_coverage(tmp_path):
    first, second = read_slice(context_after(tmp_path, sliced(result("a"), result("b"))).run, "web").results
    assert first.coverage is second.coverage


def test_a_mutant_is_reported_as_the_engine_gave_it():
    report = merged(sliced(result("a", "Killed", line=2)))
    [mutant] = report["files"]["src/a.js"]["mutants"]
    names = {test["id"]: test["name"] for entry in report["testFiles"].values() for test in entry["tests"]}
    assert mutant["location"] == {"start": {"line": 2, "column": 7}, "end": {"line": 2, "column": 17}}
    assert (mutant["mutatorName"], mutant["replacement"]) == ("EqualityOperator", "a  <= limit")
    assert [names[id] for id in mutant["coveredBy"]] == ["limits accepts small", "limits refuses large"]
    assert [names[id] for id in mutant["killedBy"]] == ["limits refuses large"]


def test_the_merged_report_is_the_same_whatever_the_order_and_slicing():
    a, b, c = result("a"), result("b", line=2), result("c", file="src/c.js")
    backwards = dict(reversed(TESTS.items()))
    apart = [sliced(c, name="two", target="web", tests=backwards), sliced(b, a, name="one", target="web")]
    assert "".join(encode(apart, {})) == "".join(encode([sliced(a, b, c)], {}))


def test_two_targets_keep_their_own_mutants_and_tests_in_a_shared_file():
    others = {key: Test(key, f"other {key}") for key in TESTS}
    report = merged(sliced(result("a")), sliced(result("a"), name="app", tests=others))
    first, second = report["files"]["src/a.js"]["mutants"]
    assert first["id"] != second["id"]
    assert set(first["coveredBy"]).isdisjoint(second["coveredBy"])


@pytest.mark.parametrize(
    "content", [b"", b'{"files": {', b"[]", b'{"schemaVersion": "2", "files": {}}', b"\xff\xfe\xfd"]
)
def test_an_empty_damaged_or_foreign_report_is_untrusted(tmp_path, content):
    context = context_after(tmp_path, sliced(result("a")))
    (tmp_path / slice_path("web")).write_bytes(content)
    with pytest.raises(Untrusted, match=r"slice-web/reports/mutation-report\.json cannot be read"):
        read_slice(context.run, "web")


def test_a_missing_report_is_untrusted(tmp_path):
    with pytest.raises(Untrusted, match='slice "web" has no report'):
        read_slice(new_run(tmp_path), "web")


@pytest.mark.parametrize("statuses", [(), ("CompileError", "Ignored"), ("Timeout", "RuntimeError")])
def test_results_without_a_scored_mutant_are_untrusted(tmp_path, statuses):
    context = context_after(tmp_path, sliced(*(result(status, status) for status in statuses)))
    with pytest.raises(Untrusted, match="there is no score"):
        read_scored(context.run, context.slices)


def test_an_empty_slice_beside_a_scored_one_is_accepted(tmp_path):
    context = context_after(tmp_path, sliced(name="empty"), sliced(result("a", "NoCoverage")))
    assert [len(part.results) for part in read_scored(context.run, context.slices)] == [0, 1]


@pytest.mark.engine
def test_reports_are_valid_against_the_published_schema(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    installed = processes.capture(["npm", "install", "--no-audit", "--no-fund", f"{PACKAGE}@3.9.0"], cwd=tmp_path)
    assert installed.code == 0, installed.errors
    schema = json.loads((tmp_path / "node_modules" / PACKAGE / "src" / f"{PACKAGE}.json").read_bytes())
    every_status = sliced(*(result(status, status) for status in Status))
    for slices in ([], [sliced()], [every_status, sliced(result("a"), name="other")]):
        report = json.loads("".join(encode(slices, {"partial": False})))
        assert list(jsonschema.Draft7Validator(schema).iter_errors(report)) == []
