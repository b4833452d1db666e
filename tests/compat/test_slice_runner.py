import json
import os

import pytest
from reports.samples import result, sliced

from mutaflow.cli.main import main
from mutaflow.compat import slice_runner
from mutaflow.compat.slice_runner import RequestedWorkers, share_workers
from mutaflow.model.errors import Exit, UsageError
from mutaflow.reports import merged, outputs
from mutaflow.reports.json_report import encode_slice

RULES, WEB = {"name": "rules", "mutate": "**/Rules/**/*.cs"}, {"name": "web", "mutate": "Web/*.cs"}


def test_all_slices_are_run_and_files_in_none_are_not(shop, executed, capsys):
    shop.json("mutation-slices.json", {"slices": [RULES, WEB]})
    assert main(["slices", "--slice", "all", "--parallel-slices", "2"]) == 2
    [(pipeline, argv)] = executed
    assert [slice.name for slice in pipeline.slices] == ["rules", "web"]
    assert pipeline.targets[0].mutate == ("**/Rules/**/*.cs", "src/Shop/Web/*.cs")
    assert argv == ["report", "-n", "2", "--continue"]
    assert capsys.readouterr().out == "slice 1/2 failed, slice 2/2 failed\n"


def test_one_slice_gets_all_the_workers_and_force_skips_nothing(shop, executed):
    shop.json("ci/slices.json", {"slices": [RULES, WEB]})
    main(["slices", "--slices-config", "ci/slices.json", "--slice", "web", "--total-workers", "3", "--force"])
    assert executed[0][1] == ["mutate:web", "-n", "1", "--continue", "--always-execute"]
    assert os.environ["MUTAFLOW_WORKERS"] == "3"


def test_a_slice_lays_its_keys_over_the_base_config(shop, executed, capsys):
    shop.json("base.json", {"stryker-config": {"mutation-level": "Advanced", "coverage-analysis": "off"}})
    shop.json("mutation-slices.json", {"slices": [{**RULES, "mutation-level": "Basic", "colour": "red"}, WEB]})
    main(["slices", "--base-config", "base.json"])
    assert {slice.name: slice.target.stryker for slice in executed[0][0].slices} == {
        "rules": {"mutation-level": "Basic"},
        "web": {"mutation-level": "Advanced"},
    }
    assert 'slice "rules": "colour"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("slices", "arguments", "message"),
    [
        ([RULES], ["--slice", "rulse"], 'Did you mean "rules"?'),
        ([{"name": "gone", "mutate": "Gone/*.cs"}], [], 'slice "gone" selects no file'),
        ([RULES], ["--total-workers", "0"], "--total-workers is"),
        ([RULES], ["--slices-config", "gone.json"], "gone.json cannot be read"),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(shop, executed, capsys, slices, arguments, message):
    shop.json("mutation-slices.json", {"slices": slices})
    assert main(["slices", *arguments]) == 3
    assert message in capsys.readouterr().err
    assert not executed


@pytest.mark.parametrize(
    ("hints", "slices", "cores", "expected"),
    [
        (RequestedWorkers(), 3, 2, (2, 1)),
        (RequestedWorkers(), 3, 16, (3, 2)),
        (RequestedWorkers(), 12, 16, (8, 1)),
        (RequestedWorkers(total=6, per_slice=3), 5, 8, (2, 3)),
        (RequestedWorkers(total=6, parallel=2), 5, 8, (2, 3)),
    ],
)
def test_slices_get_workers_first(hints, slices, cores, expected):
    assert share_workers(hints, slices, cores, False, pytest.fail) == expected


@pytest.mark.parametrize("hints", [RequestedWorkers(total=8), RequestedWorkers(total=4, parallel=2, per_slice=3)])
def test_too_many_workers_need_force_and_then_draw_a_warning(hints):
    with pytest.raises(UsageError, match="--force"):
        share_workers(hints, 2, 8, False, pytest.fail)
    warnings = []
    share_workers(hints, 2, 8, True, warnings.append)
    assert len(warnings) == 1


def test_a_total_as_high_as_the_default_is_refused_with_the_ways_out():
    with pytest.raises(UsageError, match="at most 1, leave the flag out"):
        share_workers(RequestedWorkers(total=2), 2, 2, False, pytest.fail)


def test_files_that_a_slice_takes_to_a_target_of_its_own_are_not_listed_as_excluded(shop, executed):
    shop.json("mutation-slices.json", {"slices": [{**RULES, "mutation-level": "Basic"}, WEB]})
    main(["slices"])
    [(pipeline, _)] = executed
    assert pipeline.targets[0].exclude
    assert merged.excluded_by(pipeline.tree, pipeline.targets) == []


def test_coverage_stays_on_whichever_config_turns_it_off(shop, executed):
    shop.json("tests/Shop.Tests/stryker-config.json", {"stryker-config": {"coverage-analysis": "off"}})
    shop.json("mutation-slices.json", {"slices": [{**RULES, "coverage-analysis": "Off"}, WEB]})
    main(["slices"])
    assert [target.stryker for target in executed[0][0].targets] == [{"coverage-analysis": "perTest"}]


@pytest.mark.parametrize("asked", ["all", "rules"])
def test_a_slice_that_spans_projects_has_one_state_one_report_and_one_count(shop, monkeypatch, capsys, asked):
    shop.library("src/Depot/Depot.csproj")
    shop.suite("tests/Depot.Tests/Depot.Tests.csproj", "../../src/Depot/Depot.csproj")
    shop.touch("src/Depot/Rules/Shelf.cs")
    shop.json("mutation-slices.json", {"slices": [RULES]})

    def execute(pipeline, argv):
        assert argv[0] == "report" or argv[:2] == ["mutate:depot-rules", "mutate:shop-rules"]
        for part in pipeline.slices:
            report = encode_slice(sliced(result("a", file=part.target.project), name=part.name))
            shop.write(outputs.slice_path(part.name), "".join(report))
        return Exit.OK

    monkeypatch.setattr(slice_runner, "execute", execute)
    assert main(["slices", "--slice", asked, "--output-root", "out"]) == 0
    assert "slice 1/1 " in capsys.readouterr().out
    files = json.loads(shop.read("out/slice-rules/reports/mutation-report.json"))["files"]
    assert list(files) == ["src/Depot/Depot.csproj", "src/Shop/Shop.csproj"]
    counts = json.loads(shop.read("out/aggregate-mutation-report.json"))
    assert counts["slices"] == {"rules": counts["totals"]} and counts["totals"]["Survived"] == 2


def test_a_run_of_one_slice_leaves_no_older_report(shop, executed):
    shop.json("mutation-slices.json", {"slices": [RULES, WEB]})
    shop.touch("out/mutation-report.json", "out/summary.json", "StrykerOutput/mutation-report.json")
    shop.touch("out/slice-rules/reports/mutation-report.json")
    main(["slices", "--slice", "web", "--output-root", "out"])
    assert not [*shop.root.glob("out/**/*.json"), *shop.root.glob("StrykerOutput/*.json")]
