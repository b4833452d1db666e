import json
import re
from xml.etree import ElementTree

import pytest
from ci.azure_repos import AzureRepos
from ci.judged import MARKUP, Judged
from markdown_it import MarkdownIt
from reports.samples import result
from toy import Toy

from mutaflow.ci.outcome import added
from mutaflow.core.baseline import Baseline, BaselineEntry

AZURE, GITHUB = {"TF_BUILD": "True"}, {"GITHUB_ACTIONS": "true"}
SUMMARY = "StrykerOutput/ci/summary.md"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "clone").mkdir()
    return Judged(tmp_path / "clone")


def variables(output):
    return dict(re.findall(r"^##vso\[task.setvariable variable=(\w+);isOutput=true;\](.*)$", output, re.MULTILINE))


def test_azure_gets_variables_annotations_the_summary_and_the_report_tab(project):
    project.judge(result("a", line=2, file="src/a;b].js")).write("StrykerOutput/mutation-report.html", "")
    output = project.run("publish", env=AZURE, expect=0).output
    assert variables(output).items() >= {"result": "failed", "honest_score": "50.0", "new_survivors": "1"}.items()
    assert output.splitlines()[-4:] == [
        "##vso[task.logissue type=error;]The gate failed: 1 new survivor. Honest score 50.00%AZP25.",
        "##vso[task.logissue type=warning;sourcepath=src/a%3Bb%5D.js;linenumber=2;columnnumber=7;]New survivor in "
        "check: a < limit  ->  a <= limit. 2 tests ran it and passed: limits accepts small, limits refuses large.",
        f"##vso[task.uploadsummary]{project.root / SUMMARY}",
        "##vso[task.addattachment type=stryker-mutator.mutation-report;name=mutation-report.html;]"
        f"{project.root / 'StrykerOutput/mutation-report.html'}",
    ]


def test_github_gets_ten_annotations_spread_over_functions_and_lines(project, tmp_path):
    crowded = [result(f"a{line}{n}", line=line) for line in range(1, 10) for n in range(2)]
    project.judge(*crowded, *(result(f"z{n}", file=f"z,{n}.js") for n in range(3)))
    files = {"GITHUB_OUTPUT": str(tmp_path / "output"), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    output = project.run("publish", env=GITHUB | files, expect=0).output
    assert re.findall(r"^::warning file=(.*),line=(\d+),col=7,", output, re.MULTILINE) == [
        ("src/a.js", "1"),
        *((f"z%2C{n}.js", "1") for n in range(3)),
        *(("src/a.js", str(line)) for line in range(2, 8)),
    ]
    assert "result=failed\nexit_code=1\n" in (tmp_path / "output").read_text()
    assert (tmp_path / "summary").read_text() == project.read(SUMMARY)


@pytest.mark.parametrize(
    ("last_run", "ending", "said"),
    [
        ({"code": 2, "error": "the build failed"}, "error", "the build failed"),
        ({"code": 3}, "error", "failed with exit code 3"),
        ({"code": 4}, "refused", "cannot be trusted"),
        ({"code": 143}, "error", "was stopped"),
        ({"code": 0, "build": "an earlier one"}, "error", "left no record"),
        ({"code": "damaged"}, "error", "left no record"),
        ({"code": 0, "command": "mutate", "has_findings": False}, "ungated", "No gate was run"),
    ],
)
def test_an_older_pass_is_never_published_for_a_run_without_a_result(project, last_run, ending, said):
    project.judge().ended(**last_run)
    output = project.run("publish", env=AZURE | {"BUILD_BUILDID": "41"}, expect=0).output
    assert [variables(output)[name] for name in ("result", "honest_score", "new_survivors")] == [ending, "", ""]
    assert said in project.read(SUMMARY)
    assert "%" not in project.read(SUMMARY)
    assert "results" not in json.loads(project.read("StrykerOutput/ci/mutaflow.sarif"))["runs"][0]


def test_what_a_pull_request_does_to_its_own_gate_is_shown(project):
    old, new = result("old"), result("new", line=2)
    project.judge(old, accepted=[old]).commit()
    project.git("switch", "--quiet", "--create", "topic")
    project.judge(old, new, accepted=[old, new]).write("pipeline.yaml", "edited")
    project.commit()
    project.git("switch", "--quiet", "--detach", "main")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    project.git("branch", "--quiet", "--delete", "main", "topic")
    pull_request = GITHUB | {"GITHUB_BASE_REF": "main", "GITHUB_REF": "refs/pull/7/merge"}

    output = project.run("publish", env=pull_request, expect=0).output
    assert "::warning title=mutaflow::This pull request adds 1 survivor to the baseline" in output
    assert "- `src/a.js` in `check`: `new < limit` → `new <= limit`. No reason is given." in project.read(SUMMARY)
    assert "old <" not in project.read(SUMMARY)
    assert "changes `pipeline.yaml`" in project.read(SUMMARY)

    output = project.run("publish", env=pull_request | {"GITHUB_SHA": "another commit"}, expect=0).output
    assert "::warning title=mutaflow::The baseline was not compared" in output
    assert "It is not known whether this pull request adds survivors" in project.read(SUMMARY)


def test_a_moved_entry_is_not_added_and_a_copied_one_is():
    here, there = (BaselineEntry.of(result("a", file=file), {}) for file in ("here.js", "there.js"))
    previous = Baseline((here,))
    assert (added(previous, Baseline((there,))), added(previous, Baseline((there, here)))) == ([], [there])


def test_users_text_stays_text_in_commands_markdown_and_xml(project):
    project.judge().commit()
    project.judge_markup().ended(1, error=MARKUP.replace("\udcff", ""))
    for env, ours in ((AZURE, "##vso[task."), (GITHUB, "::")):
        for line in project.run("publish", "--base", "main", env=env, expect=0).output.splitlines():
            assert not re.search(r"##vso|##\[", line.removeprefix(ours))
            assert not line.startswith(("::error::", "##vso[task.complete"))
    with AzureRepos() as service:
        project.run("comment", env=service.env, expect=0)
    assert "1 survivor added to the baseline" in project.read(SUMMARY)
    for markdown in (project.read(SUMMARY), service.on_lines[0]["comments"][0]["content"]):
        blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
        tokens = [token for block in blocks for token in block.children or [block]]
        assert {token.type for token in tokens if re.search("img|vso|http", token.content)} == {"fence", "code_inline"}
    [case] = ElementTree.fromstring(project.read("StrykerOutput/ci/junit.xml")).findall(".//testcase")[1:]
    assert "</code><img src=x>" in case.find("failure").text


def test_verify_alone_folds_its_legwork_and_publishes_once(tmp_path):
    project = Toy.create(tmp_path / "shop")
    project.write("mutation-baseline.json", '{"version": 1, "survivors": []}')
    output = project.run("verify", env=AZURE, expect=1).output
    assert re.search(r"##\[group\]mutate:shop\n[^#]*mutants to test[^#]*##\[endgroup\]\n[^#]*3 new survivors", output)
    assert (output.count("uploadsummary"), output.count("type=warning")) == (1, 2)
    again = project.run("publish", env=AZURE, expect=0).output
    assert (variables(again), "uploadsummary" in again) == (variables(output), False)

    assert "##vso" not in project.run("verify", env=AZURE | {"MUTAFLOW_PUBLISH": "false"}, expect=1).output
    assert all(map(json.loads, project.run("--log", "json", "verify", env=AZURE, expect=1).output.splitlines()))
    assert variables(project.run("report", env=AZURE, expect=0).output)["result"] == "ungated"

    project.edit("tests/shop.toy", "== 14", "== 15")
    assert variables(project.run("verify", env=AZURE, expect=2).output)["result"] == "error"
    assert not (project.root / "StrykerOutput/overview.html").exists()


CODE_QUALITY, SONARQUBE = "StrykerOutput/ci/code-quality.json", "StrykerOutput/ci/sonarqube.json"


def test_gitlab_gets_what_its_parser_requires_with_fingerprints_that_outlive_a_shift(project):
    def issues(line):
        project.judge(result("a", line=line), result("b", "NoCoverage", line=line)).run("publish", expect=0)
        return json.loads(project.read(CODE_QUALITY))

    before, after = issues(2), issues(3)
    assert [issue.keys() for issue in after] == [
        {"description", "check_name", "fingerprint", "severity", "location"}
    ] * 2
    assert (after[0]["location"], after[0]["severity"]) == ({"path": "src/a.js", "lines": {"begin": 3}}, "major")
    assert [issue["fingerprint"] for issue in before] == [issue["fingerprint"] for issue in after]
    assert after[0]["fingerprint"] != after[1]["fingerprint"]


def test_sonarqube_gets_what_its_validator_requires(project):
    old = result("old", line=4)
    project.judge(result("a", line=2), result("b", "NoCoverage"), old, accepted=[old]).run("publish", expect=0)
    report = json.loads(project.read(SONARQUBE))
    for rule in report["rules"]:
        assert all(rule[key] for key in ("id", "name", "engineId", "cleanCodeAttribute", "impacts"))
    assert [issue["ruleId"] for issue in report["issues"]] == [rule["id"] for rule in report["rules"]]
    issue = report["issues"][0]
    assert issue.keys() == {"ruleId", "primaryLocation"}  # a severity or a type here fails the scan
    assert issue["primaryLocation"].items() >= {"filePath": "src/a.js", "textRange": {"startLine": 2}}.items()
    assert "a < limit  ->  a <= limit" in issue["primaryLocation"]["message"]


def test_a_run_with_no_result_leaves_no_list_that_would_close_their_issues(project):
    project.judge(result("a")).run("publish", expect=0)
    project.ended(4)
    project.run("publish", expect=0)
    assert [path for path in (CODE_QUALITY, SONARQUBE) if (project.root / path).exists()] == []


def test_in_gitlab_verify_folds_its_legwork_and_writes_the_reports(tmp_path):
    project = Toy.create(tmp_path / "shop")
    project.write("mutation-baseline.json", '{"version": 1, "survivors": []}')
    output = project.run("verify", env={"GITLAB_CI": "true"}, expect=1).output
    assert re.findall(r"section_start:\d+:(\w+)", output) == re.findall(r"section_end:\d+:(\w+)", output) != []
    assert json.loads(project.read(CODE_QUALITY))
