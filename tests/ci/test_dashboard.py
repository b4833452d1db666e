"""`dashboard`, against a stand-in that takes what the controller of stryker-dashboard takes."""

import json
from urllib.parse import unquote

import pytest
from ci.loopback import TOKEN, Loopback

from mutaflow.ci import dashboard
from mutaflow.model.errors import UsageError

PATH = "/api/reports/github.com/acme/shop/main"


class Dashboard(Loopback):
    def is_authorized(self, headers):
        return headers["X-Api-Key"] == TOKEN

    def act(self, method, path, query, headers, body):
        assert (method, headers["Content-Type"]) == ("PUT", "application/json")
        assert path.startswith("/api/reports/") and query.keys() <= {"module"}
        assert body.keys() >= {"schemaVersion", "thresholds", "files"} or 0 <= body["mutationScore"] <= 100
        *project, version = unquote(path).removeprefix("/api/reports/").split("/", 3)
        self.stored = "/".join(project), version, query.get("module"), body
        return {"href": f"{self.url}/reports/shop"}


@pytest.fixture
def service():
    with Dashboard() as service:
        yield service


@pytest.fixture
def upload(shop, service):
    shop.run("verify", expect=0)

    def run(*flags, expect=0, **env):
        env = {"STRYKER_DASHBOARD_API_KEY": TOKEN, "no_proxy": "127.0.0.1", **env}
        output = shop.run("dashboard", "--url", service.url, *flags, env=env, expect=expect).output
        assert TOKEN not in output
        return output

    return run


NAMES = ("--project", "github.com/acme/shop", "--version", "main")


def test_it_sends_the_whole_report_under_the_names_of_the_remote_and_the_branch(upload, shop, service):
    shop.commit()
    shop.git("remote", "add", "origin", "https://me:made-up@example.invalid/acme/shop.git")
    shop.git("switch", "--quiet", "--create", "feature/a#1")
    assert f"{service.url}/reports/shop" in upload("--module", "a & b")
    report = json.loads(shop.read("StrykerOutput/mutation-report.json"))
    assert service.stored == ("example.invalid/acme/shop", "feature/a#1", "a & b", report)


def test_the_score_alone_holds_no_source(upload, shop, service):
    upload(*NAMES, "--score-only")
    score = json.loads(shop.read("StrykerOutput/mutation-report.json"))["mutaflow"]["stryker_score"]
    assert service.stored[2:] == (None, {"mutationScore": score})


def test_a_partial_or_failed_run_is_not_sent(upload, shop, service):
    shop.run("verify", "src/price.toy", expect=0)
    assert "nothing was sent" in upload(*NAMES, expect=4)
    shop.edit("tests/shop.toy", "== 14", "== 15")
    shop.run("verify", expect=2)
    assert "nothing was sent" in upload(*NAMES, expect=4)
    assert service.requests == []


def test_a_missing_key_or_name_is_refused_before_any_request(upload, service):
    assert "STRYKER_DASHBOARD_API_KEY holds no token" in upload(*NAMES, expect=3, STRYKER_DASHBOARD_API_KEY="")
    assert "--project" in upload("--project", "shop", "--version", "main", expect=3)
    assert "--version" in upload("--project", "a/b/c", "--version", "../x", expect=3)
    assert service.requests == []


def test_a_redirect_takes_neither_the_key_nor_the_source_elsewhere(upload, service):
    with Dashboard() as elsewhere:
        service.fail("PUT", PATH, 307, headers={"Location": f"{elsewhere.url}{PATH}"})
        assert "with 307" in upload(*NAMES, expect=2)
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    "url", ["http://example.invalid", "https://me:made-up@example.invalid", "file:///a", "https://["]
)
def test_an_address_that_is_not_encrypted_or_not_plain_is_refused(url):
    with pytest.raises(UsageError, match="not a plain https address"):
        dashboard.checked_address(url)


@pytest.mark.parametrize("remote", ["git@host:acme/shop.git", "ssh://git@host:22/acme/shop", "https://host/acme/shop/"])
def test_every_form_of_a_remote_names_one_project(remote):
    assert dashboard.project_of(remote) == "host/acme/shop"


def test_a_version_is_the_branch_the_tag_or_the_pull_request():
    refs = ("refs/heads/a/b", "refs/tags/v1", "refs/pull/7/merge", "main")
    assert list(map(dashboard.version_of, refs)) == ["a/b", "v1", "PR-7", "main"]
