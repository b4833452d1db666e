import pytest
from ci.azure_repos import AzureRepos
from ci.judged import Judged
from ci.loopback import TOKEN
from reports.samples import SOURCE, result

A, B = result("a", line=2), result("b", line=5)


@pytest.fixture
def service():
    with AzureRepos(changed=["/README.md", "/b.js", "/src/a.js"], page=2) as service:
        yield service


@pytest.fixture
def project(tmp_path):
    return Judged(tmp_path).judge(A)


@pytest.fixture
def comment(project, service, pauses):
    def run(*flags, **env):
        output = project.run("comment", *flags, env={"TF_BUILD": "True", **service.env, **env}, expect=0).output
        assert TOKEN not in output
        return output

    return run


def text(thread):
    return thread["comments"][0]["content"]


def test_a_gate_on_some_files_closes_no_thread_in_another(shop, service):
    shop.run("baseline", expect=0)
    shop.write("src/a.toy", "def a():\n    return 1\n")
    for path, code, status in (("src/a.toy", 1, "active"), ("src/price.toy", 0, "active"), ("src", 0, "fixed")):
        if status == "fixed":
            shop.write("tests/a.toy", "def test_a():\n    assert a() == 1\n")
        shop.run("verify", path, expect=code)
        shop.run("comment", env={"TF_BUILD": "True", **service.env}, expect=0)
        assert [thread["status"] for thread in service.on_lines] == [status]


def test_a_new_survivor_gets_a_thread_on_its_line_with_one_summary_and_one_status(comment, service):
    assert "1 thread opened" in comment()
    thread, summary = service.threads
    assert thread["threadContext"] == {
        "filePath": "/src/a.js",
        "rightFileStart": {"line": 2, "offset": 7},
        "rightFileEnd": {"line": 2, "offset": 17},
    }
    assert thread["pullRequestThreadContext"]["changeTrackingId"] == 3  # on the second page
    assert "- if (a < limit) return;\n+ if (a <= limit) return;" in text(thread)
    assert "- `limits accepts small`" in text(thread)
    assert "The gate failed: 1 new survivor" in text(summary)
    assert "status" not in summary
    assert [(status["state"], status["iterationId"]) for status in service.statuses] == [("failed", 1)]

    before = list(service.writes)
    assert "no thread changed" in comment()
    assert service.writes == before


def test_a_thread_follows_its_survivor_through_a_kill_a_return_and_acceptance(comment, service, project):
    comment()
    [thread], opening = service.on_lines, text(service.on_lines[0])
    service.commits.append("c2")
    project.judge(result("a", "Killed"))
    comment()
    assert (thread["status"], "no longer survives" in text(thread)) == ("fixed", True)
    assert "The gate passed" in text(service.threads[1])
    assert [(status["state"], status["iterationId"]) for status in service.statuses] == [
        ("failed", 1),
        ("succeeded", 2),
    ]
    project.judge(result("a", line=4))
    comment()
    assert (thread["status"], text(thread)) == ("active", opening)
    project.judge(A, accepted=[A])
    comment()
    assert (thread["status"], "accepted in the baseline" in text(thread), len(service.threads)) == ("closed", True, 2)


def test_what_people_do_with_threads_stands(comment, service, project):
    survivors = [result(name, line=line) for line, name in enumerate("abcde", 1)]
    project.judge(*survivors)
    comment()
    answered, declined, resolved, deleted, reopened = service.on_lines
    service.reply(answered, "Is this test enough?")
    declined["status"], resolved["status"], deleted["isDeleted"] = "wontFix", "fixed", True
    comment()
    assert [thread["status"] for thread in service.on_lines] == ["active", "wontFix", "fixed", "active", "active"]
    project.judge()
    comment()
    assert (answered["status"], "no longer survives" in text(answered)) == ("active", True)
    assert (declined["status"], reopened["status"]) == ("wontFix", "fixed")
    reopened["status"] = "active"
    comment()
    assert reopened["status"] == "active"
    assert not [write for write in service.writes if write[1].startswith(f"/threads/{deleted['id']}")]


def test_threads_are_capped_and_one_a_line(comment, service, project):
    project.judge(A, result("a2", line=2), B, result("c", line=6, file="src/unchanged.js"), result("d", line=7))
    for _ in range(2):
        comment("--max-threads", "3")
    places = [thread["threadContext"] for thread in service.on_lines]
    assert [(place["filePath"], place["rightFileStart"]["line"]) for place in places] == [
        ("/src/a.js", 2),
        ("/src/unchanged.js", 6),
        ("/src/a.js", 5),
    ]
    assert "This line has 1 more new survivor" in text(service.on_lines[0])
    assert "src/a.js:7" in text(service.threads[-1])


def test_a_thread_goes_on_the_line_of_the_source_branch_not_of_the_merge(comment, service, project):
    project.write("src/a.js", SOURCE.partition("\n")[2])
    project.commit()
    service.commits.append(project.git("rev-parse", "HEAD").strip())
    project.write("src/a.js", SOURCE)
    project.judge(B, result("from-the-target", line=1))
    comment()
    assert [thread["threadContext"].get("rightFileStart") for thread in service.on_lines] == [
        None,
        {"line": 4, "offset": 7},
    ]


def test_pipelines_in_two_folders_keep_to_their_own_threads(comment, service, project):
    project.commit()
    comment()
    Judged(project.root / "web").judge(B).run("comment", env=service.env, expect=0)
    assert [(thread["threadContext"]["filePath"], thread["status"]) for thread in service.on_lines] == [
        ("/src/a.js", "active"),
        ("/web/src/a.js", "active"),
    ]
    assert [status["context"]["name"] for status in service.statuses] == ["gate", "gate-web"]


def test_a_run_with_no_result_closes_nothing_and_says_so(comment, service, project):
    comment()
    project.ended(4, error="the canary survived")
    comment()
    thread, summary = service.threads
    assert (thread["status"], service.statuses[-1]["state"]) == ("active", "error")
    assert "cannot be trusted" in text(summary)
    assert "%" not in text(summary)


def test_the_build_of_an_older_commit_writes_nothing(comment, service):
    service.commits.append("c2")
    assert "newer commit" in comment(SYSTEM_PULLREQUEST_SOURCECOMMITID="c1")
    assert service.writes == []


def test_throttling_and_outages_are_waited_out_and_repeat_nothing(comment, service, pauses):
    service.fail("GET", "/iterations", 429, headers={"Retry-After": "7"})
    service.fail("GET", "/threads", 503, times=2)
    service.fail("POST", "/threads", 502)
    service.fail("POST", "/threads", 504, acts=True)
    service.fail("POST", "/statuses", 500, acts=True)
    assert "logissue" not in comment()
    assert (len(service.threads), len(service.statuses), pauses) == (2, 1, [7, 1, 4, 1, 4, 1])


@pytest.mark.parametrize(
    ("status", "headers", "attempts", "remedy"),
    [
        (401, {}, 1, "SYSTEM_ACCESSTOKEN"),
        (203, {}, 1, "SYSTEM_ACCESSTOKEN"),
        (302, {"Location": "/sign-in"}, 1, "SYSTEM_ACCESSTOKEN"),
        (403, {}, 1, "Contribute to pull requests"),
        (429, {"Retry-After": "3600"}, 1, "again later"),
        (500, {}, 4, "again later"),
    ],
)
def test_a_refusal_is_one_warning_with_the_remedy(comment, service, project, status, headers, attempts, remedy):
    service.fail("POST", "/threads", status, times=9, headers=headers)
    [line] = comment().splitlines()
    assert line.startswith("##vso[task.logissue type=warning;]")
    assert (remedy in line, line.count("##vso"), len(service.writes)) == (True, 1, attempts)
    assert project.last_run()["exit_code"] == 1


def test_one_rejected_thread_does_not_cost_the_summary_and_the_status(comment, service):
    service.fail("POST", "/threads", 400)
    assert "A comment was left out" in comment()
    assert (len(service.on_lines), len(service.threads), len(service.statuses)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("SYSTEM_PULLREQUEST_ISFORK", "True", "fork"),
        ("SYSTEM_ACCESSTOKEN", "", "env: {SYSTEM_ACCESSTOKEN"),
        ("SYSTEM_ACCESSTOKEN", "$(System.AccessToken)", "holds no token"),
        ("SYSTEM_PULLREQUEST_PULLREQUESTID", "", "not the build of a pull request"),
        ("BUILD_REPOSITORY_PROVIDER", "GitHub", "not in Azure Repos"),
    ],
)
def test_where_it_cannot_comment_it_says_why_and_asks_nothing(comment, service, variable, value, said):
    assert said in comment(**{variable: value})
    assert service.requests == []
