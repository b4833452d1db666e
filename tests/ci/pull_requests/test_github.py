import json
import subprocess

import pytest
from ci.github_pulls import GitHubPulls
from ci.judged import Judged
from ci.loopback import TOKEN
from reports.samples import result

from mutaflow.ci.pull_requests.github import shows_line
from mutaflow.system import processes

A = result("a", line=2)


@pytest.fixture
def service(tmp_path):
    others = {f"docs/{number}.md": "" for number in range(100)}  # so that the last file is on the second page
    with GitHubPulls(tmp_path, {**others, "src/a.js": "@@ -1,4 +1,5 @@"}) as service:
        yield service


@pytest.fixture
def project(tmp_path):
    return Judged(tmp_path / "clone").judge(A)


@pytest.fixture
def comment(project, service, pauses):
    def run(*flags, **env):
        output = project.run("comment", *flags, env={"GITHUB_ACTIONS": "true", **service.env, **env}, expect=0).output
        assert TOKEN not in output
        return output

    return run


def text(thread):
    return thread["comments"]["nodes"][0]["body"]


def through_a_kill_a_return_and_acceptance(comment, service, project):
    assert "1 thread opened" in comment()
    [thread], [summary] = service.threads, service.comments
    opening, before = text(thread), list(service.writes)
    assert (thread["path"], thread["line"], "+ if (a <= limit) return;" in opening) == ("src/a.js", 2, True)
    assert "no thread changed" in comment()
    assert service.writes == before

    project.judge(result("a", "Killed"))
    assert "1 thread closed" in comment()
    assert (thread["isResolved"], "no longer survives" in text(thread)) == (True, True)
    assert "The gate passed" in summary["body"]
    project.judge(result("a", line=4))
    comment()
    assert (thread["isResolved"], text(thread)) == (False, opening)
    project.judge(A, accepted=[A])
    comment()
    assert (thread["isResolved"], "accepted in the baseline" in text(thread)) == (True, True)
    assert "no thread changed" in comment()
    assert (len(service.threads), len(service.comments)) == (1, 1)


def test_a_thread_follows_its_survivor(comment, service, project):
    through_a_kill_a_return_and_acceptance(comment, service, project)


@pytest.mark.engine
def test_every_query_is_valid_in_githubs_schema(comment, service, project, tmp_path):
    through_a_kill_a_return_and_acceptance(comment, service, project)
    (tmp_path / "package.json").write_text("{}")
    argv = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline", "@octokit/graphql-schema@16.0.0"]
    installed = processes.capture(argv, cwd=tmp_path)
    assert installed.code == 0, installed.errors
    script = """import { validate } from "@octokit/graphql-schema";
        console.log(JSON.stringify(JSON.parse(process.argv[1]).map((query) => validate(query).length)));"""
    queries = json.dumps([*service.queries, "query { nothing }"])
    errors = subprocess.check_output(["node", "--input-type=module", "--eval", script, queries], cwd=tmp_path)
    assert json.loads(errors) == [0] * 6 + [1]


def test_a_line_off_the_diff_gets_a_thread_on_its_file_and_another_file_gets_none(comment, service, project):
    project.judge(result("far", file="src/unchanged.js"), A, result("b", line=7))
    comment("--max-threads", "2")
    assert [(thread["path"], thread["line"]) for thread in service.threads] == [("src/a.js", 2), ("src/a.js", None)]
    assert "src/unchanged.js:1" in service.comments[0]["body"]


def test_a_hunk_shows_its_lines_and_no_others():
    patch = "@@ -1,2 +3,2 @@ function\n+@@ -1 +20 @@\n@@ -9 +9 @@\n@@ -30,2 +29,0 @@"
    assert [line for line in range(1, 40) if shows_line(patch, line)] == [3, 4, 9]


def test_what_people_do_with_threads_stands_and_a_copied_mark_is_not_ours(comment, service, project):
    survivors = [result(name, line=line) for line, name in enumerate("abc", 1)]
    project.judge(*survivors)
    comment()
    answered, resolved, untouched = service.threads
    answered["comments"]["nodes"].append(service.comment("Is this test enough?"))
    resolved["isResolved"] = True
    service.comments.append(service.comment(copied := service.comments[0]["body"]))
    comment()
    assert [thread["isResolved"] for thread in service.threads] == [False, True, False]
    project.judge()
    comment()
    assert (answered["isResolved"], "no longer survives" in text(answered), untouched["isResolved"]) == (
        False,
        True,
        True,
    )
    assert [each["body"] == copied for each in service.comments] == [False, True]


def test_a_token_that_may_not_resolve_still_keeps_the_text_true(comment, service, project):
    service.may_resolve = False
    comment()
    project.judge()
    output = comment()
    assert ("contents: write" in output, "::warning" in output) == (True, False)
    assert "no longer survives" in text(service.threads[0])


def test_throttling_and_outages_are_waited_out_and_repeat_nothing(comment, service, pauses):
    service.fail("POST", "/pulls/7/comments", 403, headers={"Retry-After": "9"})
    service.fail("POST", "/pulls/7/comments", 502, acts=True)
    assert "::warning" not in comment()
    assert (len(service.threads), pauses) == (1, [9, 4])


@pytest.mark.parametrize(("status", "remedy"), [(401, "GITHUB_TOKEN"), (403, "pull-requests: write")])
def test_a_refusal_is_one_warning_with_the_remedy(comment, service, status, remedy):
    service.fail("POST", "/pulls/7/comments", status)
    [line] = comment().splitlines()
    assert line.startswith("::warning") and remedy in line


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_not_followed(comment, service, status, tmp_path):
    with GitHubPulls(tmp_path, {}) as elsewhere:
        service.fail("GET", "/pulls/7", status, headers={"Location": f"{elsewhere.url}/pulls/7"})
        assert f"with {status}" in comment()
    assert elsewhere.requests == []


def test_the_build_of_an_older_commit_or_of_a_fork_writes_nothing(project, service):
    older = service.env
    service.commits.append("c2")
    assert "newer commit" in project.run("comment", env=older, expect=0).output
    service.source = "stranger/shop"
    assert "fork" in project.run("comment", env=service.env, expect=0).output
    assert [request[:2] for request in service.requests] == [("GET", "/pulls/7")]
