"""The files of `init --ci`, run job by job on stand-ins for the services."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ci.azure_agent import Azure, AzureServer, stage_of
from ci.azure_repos import AzureRepos
from ci.github_pulls import GitHubPulls
from ci.github_runner import GitHub
from ci.gitlab_runner import GitLab
from ci.loopback import TOKEN
from toy import Toy

from mutaflow.ci.parts import plan
from mutaflow.core.snapshot import Pace

ROOT = Path(__file__).parents[2]
MAIN, PULL = "refs/heads/main", "refs/pull/7/merge"
OURS = {"azure": "azure-pipelines-mutaflow.yml", "github": ".github/workflows/mutaflow.yml"}


@pytest.fixture
def mode():
    return "full"


@pytest.fixture(params=[Azure, GitHub])
def service(request, tmp_path, monkeypatch, mode):
    """Its repository has the project in a subfolder. With no ledger, that looks worth three machines."""
    monkeypatch.setattr(plan, "_GUESSED_PACE", Pace(start_up=1, mutant=100))
    origin = Toy(tmp_path / "origin")
    project = Toy.create(origin.root / "my shop")
    origin.git("init", "--quiet", "--initial-branch=main")
    cache = {"MUTAFLOW_CACHE": str(tmp_path / "cache")}
    if mode == "full":
        project.run("baseline", env=cache, expect=0)
    project.run(
        "init", "--ci", request.param.NAME, "--mode", mode, "--install", "./wheels/a b.whl", env=cache, expect=0
    )
    origin.commit()
    hosted = request.param(origin, tmp_path / "service")
    hosted.project = project
    return hosted


def push_to_the_pull_request(origin, path, text):
    origin.git("switch", "--quiet", *(["topic"] if origin.git("branch", "--list", "topic") else ["-c", "topic"]))
    origin.write(f"my shop/{path}", origin.read(f"my shop/{path}") + text)
    origin.commit()
    origin.git("switch", "--quiet", "--detach", "main")
    origin.git("merge", "--quiet", "--no-ff", "--message=merge", "topic")
    origin.git("update-ref", PULL, "HEAD")
    return origin.git("rev-parse", "topic").strip()


def counts(service):
    return tuple(service.result()[name] for name in ("result", "new_survivors", "tested"))


def pull_request_on(service, changed):
    """The stand-in for the repository's host. Each step gets its variables, apart from the token."""
    if service.NAME == "azure":
        return AzureRepos(changed=[f"/{changed}"])
    return GitHubPulls(service.folder, {changed: "@@ -1,3 +1,30 @@"})


def without_token(host):
    return {name: value for name, value in host.env.items() if TOKEN not in value}


@pytest.mark.process
@pytest.mark.parametrize("service", [Azure, AzureServer, GitHub], indirect=True)
def test_main_then_a_pull_request_that_adds_a_survivor_then_one_that_kills_it(service, monkeypatch):
    build = service.run(MAIN)
    assert build.passed, build.log
    assert len(build.parts) > 1
    assert counts(service) == ("passed", "0", "4")
    assert "python was called with: -m pip install ./wheels/a b.whl" in build.log
    [reports] = service.artifacts.glob("*reports*")
    merged, alone = (reports / "summary.json", service.project.root / "StrykerOutput/summary.json")
    assert json.loads(merged.read_bytes())["survivors"] == json.loads(alone.read_bytes())["survivors"]

    monkeypatch.setattr(plan, "_GUESSED_PACE", Pace(start_up=1, mutant=0.1))
    with pull_request_on(service, "my shop/src/stock.toy") as repos:

        def run_the_pull_request():
            service.env = without_token(repos)
            return service.run(PULL)

        push_to_the_pull_request(service.origin, "src/stock.toy", "\ndef fee(n):\n    return n + 5\n")
        repos.commits = [push_to_the_pull_request(service.origin, "tests/shop.toy", "\ndef test_fee():\n    fee(1)\n")]
        build = run_the_pull_request()
        assert build.results["gate"] is False
        assert (build.parts, counts(service)) == (["1/1"], ("failed", "1", "1")), build.log
        assert "my shop/src/stock.toy" in build.log
        assert "stock.toy" in build.summary

        build = run_the_pull_request()  # the ledger was saved, though the gate failed
        again = (["1/1"], "1") if isinstance(service, AzureServer) else ([], "0")  # there, only main's is restored
        assert (build.results["gate"], build.parts, counts(service)) == (False, again[0], ("failed", "1", again[1]))

        killer = "\ndef test_fee_is_five():\n    assert fee(1) == 6\n"
        repos.commits.append(push_to_the_pull_request(service.origin, "tests/shop.toy", killer))
        build = run_the_pull_request()
        assert build.passed, build.log
        assert counts(service) == ("passed", "0", "1")

    with_token = [arguments for arguments, env in build.calls if any(TOKEN in value for value in env.values())]
    assert with_token == [["comment"]]
    assert "dashboard" not in [arguments[0] for arguments, _ in build.calls]
    if service.NAME == "github":
        assert [(thread["path"], thread["isResolved"]) for thread in repos.threads] == [("my shop/src/stock.toy", True)]
    else:
        assert [thread["threadContext"]["filePath"] for thread in repos.on_lines] == ["/my shop/src/stock.toy"]
        assert [status["state"] for status in repos.statuses][-1] == "succeeded"
        assert repos.on_lines[0]["status"] in (2, "fixed")


@pytest.mark.process
@pytest.mark.parametrize("mode", ["changed"])
def test_the_changed_mode_gates_a_pull_request_with_no_baseline_and_no_plan(service):
    with pull_request_on(service, "my shop/tests/shop.toy") as repos:
        service.env = without_token(repos)
        weakened = "\ndef test_left():\n    left(1)\n"
        service.origin.git("switch", "--quiet", "-c", "topic")
        service.project.write("tests/shop.toy", service.project.read("tests/shop.toy").split("\ndef test_left")[0])
        repos.commits = [push_to_the_pull_request(service.origin, "tests/shop.toy", weakened)]
        build = service.run(PULL)
        assert (build.results["gate"], build.parts, counts(service)) == (False, [], ("failed", "1", "2")), build.log
        assert service.result()["honest_score"] == ""
        assert "The partial gate failed" in build.summary and "killed at the merge base" in build.summary
        assert "my shop/src/stock.toy" in build.log

        repos.commits.append(push_to_the_pull_request(service.origin, "tests/shop.toy", "    assert left(2) == 8\n"))
        build = service.run(PULL)
        assert build.passed, build.log
    assert {arguments[0] for arguments, _ in build.calls}.isdisjoint({"plan", "merge", "verify"})
    if service.NAME == "azure":
        [thread] = repos.on_lines
        assert (thread["threadContext"]["filePath"], thread["status"] in (2, "fixed")) == (
            "/my shop/src/stock.toy",
            True,
        )


@pytest.mark.process
def test_a_part_that_fails_fails_the_gate_with_no_score(service):
    service.env = {"TOY_FAULT": "stops early"}
    build = service.run(MAIN)
    assert (build.results["mutate"], build.results["gate"]) == (False, False)
    assert (service.result()["result"], service.result()["honest_score"]) == ("error", "")
    assert "stopped early" in build.summary


@pytest.mark.process
def test_a_plan_that_fails_fails_the_gate_and_says_why(service):
    service.project.edit("pipeline.yaml", "needs: [mutate]", "needs: [mutat]")
    service.origin.commit()
    build = service.run(MAIN)
    assert (build.results["plan"], build.results["mutate"], build.results["gate"]) == (False, None, False)
    assert "mutat" in build.summary


def test_the_parameters_reach_the_stage():
    sign_in = {"template": "/ci/sign-in.yml"}
    given = {
        "pool": {"name": "ours"},
        "dependsOn": ["build"],
        "setup": sign_in["template"],
        "comments": False,
        "node": "",
    }
    stage = stage_of(ROOT, **given)
    assert (stage["pool"], stage["dependsOn"]) == ({"name": "ours"}, ["build"])
    assert [sign_in in job["steps"] for job in stage["jobs"]] == [True, True, True, False]
    for optional in ("AccessToken", "UseNode"):
        assert (optional in str(stage_of(ROOT)), optional in str(stage)) == (True, False)


def test_each_job_that_builds_gets_all_history_the_submodules_and_the_planners_node():
    plan_job, *later, _ = stage_of(ROOT)["jobs"]
    for job in (plan_job, *later):
        assert job["steps"][0].items() >= {"fetchDepth": "0", "submodules": "recursive"}.items()
    for job in later:
        assert {"task": "UseNode@1", "inputs": {"version": "$(MUTAFLOW_NODE)"}} in job["steps"]
        assert job["variables"]["MUTAFLOW_NODE"] == "$[ dependencies.plan.outputs['node.version'] ]"

    workflow = yaml.safe_load((ROOT / OURS["github"]).read_bytes())
    for name in ("mutate", "gate"):
        given = {key: value for step in workflow["jobs"][name]["steps"] for key, value in step.get("with", {}).items()}
        assert (given["fetch-depth"], given["submodules"]) == (0, "recursive")
        assert given["node-version"] == "${{ needs.plan.outputs.node }}"
    assert [name for name, job in workflow["jobs"].items() if "permissions" in job] == ["comment"]


def test_the_dashboard_and_its_key_are_in_the_stage_only_if_asked_for():
    assert "DASHBOARD" not in str(stage_of(ROOT))
    steps = [step for job in stage_of(ROOT, dashboard=True)["jobs"] for step in job["steps"]]
    assert [step["bash"].split()[:2] for step in steps if "DASHBOARD" in str(step)] == [["mutaflow", "dashboard"]]


@pytest.mark.process
@pytest.mark.parametrize("service", [GitLab], indirect=True)
@pytest.mark.parametrize("mode", ["full", "changed"])
def test_gitlab_gates_a_merge_request_from_mains_ledger_and_reports_code_quality(service, mode):
    service.origin.git("commit", "--quiet", "--allow-empty", "--message=second")
    build = service.run(MAIN)
    assert (build.passed, service.code_quality) == (True, []), build.log
    assert "python was called with: -m pip install ./wheels/a b.whl" in build.log

    push_to_the_pull_request(service.origin, "src/stock.toy", "\ndef fee(n):\n    return n + 5\n")
    push_to_the_pull_request(service.origin, "tests/shop.toy", "\ndef test_fee():\n    fee(1)\n")
    for tested in (1, 0):  # the ledger is saved though the gate fails
        build = service.run("refs/heads/topic")
        assert (build.passed, service.last_run["exit_code"], service.last_run["tested"]) == (False, 1, tested), (
            build.log
        )
        assert [issue["location"]["path"] for issue in service.code_quality] == ["my shop/src/stock.toy"]
    assert "dashboard" not in [arguments[0] for arguments, _ in build.calls]


@pytest.mark.parametrize("name", OURS)
def test_this_repository_uses_the_current_templates(name):
    printed = Toy(ROOT).run("init", "--ci", name, "--print", "--install", ".", env={"MUTAFLOW_CACHE": ""}, expect=0)
    assert printed.output == (ROOT / OURS[name]).read_text()


AZURE_SCHEMA = ["vendor.azure-pipelines", "--data-transform", "azure-pipelines", "--regex-variant", "nonunicode"]
CHECK = [sys.executable, "-m", "check_jsonschema", "--builtin-schema"]


@pytest.mark.process
@pytest.mark.parametrize(
    "command",
    [
        [*CHECK, "vendor.github-workflows", OURS["github"]],
        ["actionlint", OURS["github"]],
    ],
    ids=["github's schema", "actionlint"],
)
def test_they_pass(command):
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, (ended.stdout + ended.stderr)[-2000:]


@pytest.mark.process
def test_azures_files_pass_its_schema(tmp_path):
    """The schema lacks UseNode@1, whose input `version` is that of UseDotNet@2 too."""
    (tmp_path / "stage.yml").write_text((ROOT / OURS["azure"]).read_text().replace("UseNode@1", "UseDotNet@2"))
    command = [*CHECK, *AZURE_SCHEMA, tmp_path / "stage.yml", "azure-pipelines.yml"]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, (ended.stdout + ended.stderr)[-2000:]


@pytest.mark.process
def test_gitlabs_files_for_both_languages_pass_its_schema_and_are_valid_bash(tmp_path):
    job = Toy(ROOT).run("init", "--ci", "gitlab", "--print", "--install", ".", env={"MUTAFLOW_CACHE": ""}, expect=0)
    project = Toy.create(tmp_path / "shop")
    project.run("init", "--ci", "gitlab", "--install", ".", expect=0)
    project.write("both.yml", job.output)
    files = [".gitlab-ci.yml", ".gitlab/mutaflow.yml", "both.yml"]
    command = [*CHECK, "vendor.gitlab-ci", "--regex-variant", "nonunicode", *files]
    ended = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert ended.returncode == 0, (ended.stdout + ended.stderr)[-2000:]
    both = yaml.safe_load(job.output)["mutaflow"]
    assert (both["image"], both["variables"]["MUTAFLOW_DOTNET"]) == ("node:24", "10.0.x")
    subprocess.run(["bash", "-n"], input="\n".join(both["before_script"]), text=True, check=True)
