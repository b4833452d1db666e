import os
import time

import pytest

from mutaflow.cli.main import main
from mutaflow.compat import wrapper
from mutaflow.compat.wrapper import following_logs
from mutaflow.model.errors import Exit
from mutaflow.reports import outputs


@pytest.fixture
def translate(shop, executed):
    def translate(*arguments):
        assert main(["stryker-net", *arguments]) == 2
        pipeline, argv = executed.pop()
        [target] = pipeline.targets
        return target, argv

    return translate


def test_forwarded_flags_replace_the_values_of_the_config(shop, translate):
    config = {"mutate": ["Web/*.cs"], "mutation-level": "Basic", "ignore-methods": ["Log*"]}
    shop.json("my.json", {"stryker-config": config})
    target, argv = translate("--config-file", "my.json", "-m", "Rules/*.cs", "--mutation-level:Advanced", "-r", "json")
    assert (target.mutate, argv) == (("src/Shop/Rules/*.cs",), ["report"])
    assert target.stryker == {"mutation-level": "Advanced", "ignore-methods": ["Log*"]}


def test_it_runs_in_the_folder_of_a_test_project(shop, translate, monkeypatch):
    monkeypatch.chdir(shop.root / "tests/Shop.Tests")
    shop.json("tests/Shop.Tests/stryker-config.json", {"stryker-config": {"mutate": ["Web/*.cs"]}})
    target, _ = translate("-m", "Rules/*.cs")
    assert (target.project, target.tests) == ("../../src/Shop/Shop.csproj", ("Shop.Tests.csproj",))
    assert (target.mutate, target.stryker) == (("../../src/Shop/Rules/*.cs",), {"mutate": []})


def test_a_shim_project_takes_the_place_of_the_tests(shop, translate):
    shop.suite("shim/Shim.csproj", "../src/Shop/Shop.csproj")
    os.environ["SHIM_PROJECT"] = str(shop.root / "shim/Shim.csproj")
    assert translate()[0].tests == ("shim/Shim.csproj",)


@pytest.mark.parametrize(
    ("variable", "arguments", "workers", "warning"),
    [
        ("", [], None, ""),
        ("3", [], "3", ""),
        ("3", ["--stryker-concurrency", "4"], "4", ""),
        ("", ["-c", "5"], "5", ""),
        ("3", ["-c", "5"], "5", "--concurrency 5 overrides STRYKER_MUTANT_CONCURRENCY 3"),
        (
            "",
            ["--stryker-concurrency=4", "--concurrency", "5"],
            "5",
            "--concurrency 5 overrides --stryker-concurrency 4",
        ),
    ],
)
def test_concurrency_comes_from_the_nearest_source(translate, capsys, variable, arguments, workers, warning):
    os.environ["STRYKER_MUTANT_CONCURRENCY"] = variable
    translate(*arguments)
    assert os.environ.get("MUTAFLOW_WORKERS") == workers
    assert capsys.readouterr().err == (warning and f"warning: the forwarded {warning}\n")


@pytest.mark.parametrize(("tool", "named"), [("dotnet", None), ("my-stryker", "my-stryker")])
def test_a_stryker_bin_other_than_dotnet_is_the_tool(translate, tool, named):
    translate("--stryker-bin", tool)
    assert os.environ.get("MUTAFLOW_STRYKER_NET") == named


@pytest.mark.parametrize(
    ("ci", "arguments", "argv"),
    [
        ("", [], ["changed", "--since=main"]),
        ("true", [], ["report"]),
        ("true", ["--since:v1"], ["changed", "--since=v1"]),
        ("", ["--break-at", "60"], ["report"]),
    ],
)
def test_since_applies_outside_ci_and_never_to_a_gate(translate, ci, arguments, argv):
    os.environ.update(CI=ci, STRYKER_SINCE_TARGET="main")
    assert translate(*arguments)[1] == argv


def test_a_threshold_of_0_on_the_command_line_switches_off_that_of_the_config(shop, translate):
    shop.json("stryker-config.json", {"stryker-config": {"thresholds": {"break": 80}}})
    assert translate("--since:main")[1] == ["report"]
    assert translate("--since:main", "--break-at", "0")[1] == ["changed", "--since=main"]


def test_a_failed_run_leaves_no_older_report_in_the_output_folder(shop, translate):
    shop.touch("out/reports/mutation-report.json", "StrykerOutput/mutation-report.json")
    translate("-O", "out")
    assert not (shop.root / "out/reports/mutation-report.json").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--timeout", "5"], "unrecognized arguments: --timeout"),
        (["-c", "many"], '--concurrency is "many"'),
        (["--sln", "Gone.sln"], "Gone.sln does not exist"),
        (["--logfile", "src"], "src cannot be written"),
        (["-f", "gone.json"], "gone.json cannot be read"),
        (["--shim-project", "Gone.csproj"], "Gone.csproj was not found"),
        (["-p", "Other.csproj"], 'no project with tests matches "Other.csproj"'),
    ],
)
def test_a_wrong_argument_is_refused_before_any_work(shop, executed, capsys, arguments, message):
    assert main(["stryker-net", *arguments]) == 3
    assert message in capsys.readouterr().err
    assert not executed


@pytest.mark.parametrize("arguments", [["--since"], [], ["--config-file", "missing.json"]])
def test_no_older_report_stays_whatever_kind_of_run_this_is(shop, executed, arguments):
    shop.touch(
        "out/reports/mutation-report.json", "out/reports/mutation-report.html", "out/reports/partial-report.json"
    )
    assert main(["stryker-net", "-O", "out", *arguments]) in (2, 3)
    assert not list((shop.root / "out/reports").iterdir())


def test_the_logfile_grows_during_the_run_with_the_logs_of_this_run_alone(shop):
    shop.write("logs/old.log", "before")
    shop.write("out/wrapper.log", "the last run")
    with following_logs(shop.root / "logs", shop.root / "out/wrapper.log"):
        shop.write("logs/shop.log", "9 mutants created")
        deadline = time.monotonic() + 30
        while "created" not in shop.read("out/wrapper.log") and time.monotonic() < deadline:
            time.sleep(0.02)
        assert shop.read("out/wrapper.log") == "== shop.log\n9 mutants created"
        shop.write("logs/build.log", "built")
    assert shop.read("out/wrapper.log") == "== shop.log\n9 mutants created\n== build.log\nbuilt"


def test_the_log_ends_with_the_counts_and_the_score_of_this_run_and_not_with_strykers(shop, monkeypatch):
    def execute(pipeline, argv):
        shop.write("StrykerOutput/logs/shop.log", "[INF] Stryker was unable to calculate a mutation score\n")
        shop.json(outputs.AGGREGATE, {"totals": {"Killed": 2, "Survived": 1, "Timeout": 1}})
        return Exit.OK

    monkeypatch.setattr(wrapper, "execute", execute)
    assert main(["stryker-net"]) == 0
    assert shop.read("StrykerOutput/wrapper.log").splitlines()[2:] == [
        *("NoCoverage: 0", "Killed: 2", "Survived: 1", "Timeout: 1"),
        "The final mutation score is 66.67 %",
    ]


def test_the_log_of_a_failed_run_says_that_there_is_no_score(shop, executed):
    assert main(["stryker-net"]) == 2
    assert shop.read("StrykerOutput/wrapper.log").endswith("there is no mutation score\n")
