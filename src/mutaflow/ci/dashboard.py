"""`dashboard`: sends the last run's report to the Stryker dashboard.

The report holds the source of every mutated file, so nothing but this command sends it.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from mutaflow.ci.outcome import RunOutcome
from mutaflow.ci.rest import Api, Rest, token_in
from mutaflow.model.errors import Untrusted, UsageError
from mutaflow.reports import outputs
from mutaflow.system import credentials, git, services

PUBLIC = "https://dashboard.stryker-mutator.io"

_SET_THE_KEY = f"Enable the repository on the dashboard, and set {credentials.DASHBOARD_KEY} to its key."
_API = Api(
    name="The dashboard",
    remedies={
        401: f"The key was not accepted for this project. {_SET_THE_KEY}",
        403: _SET_THE_KEY,
        404: "Check --url.",
        413: "The report is too large for it. Use --score-only.",
    },
    if_rejected="Check --project and --version.",
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REMOTE = re.compile(r"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+/|[:/])(?P<path>.+?)(?:\.git)?/?")
_PULL_REQUEST = re.compile(r"refs/pull/(\d+)/\w+")


@dataclass(frozen=True)
class Destination:
    url: str
    project: str
    version: str
    module: str

    @property
    def path(self) -> str:
        """The dashboard takes the first three parts for the project, and the rest for the version."""
        project = self.project.split("/")
        if len(project) != 3 or not all(map(_is_a_name, project)):
            what = "the dashboard's project is not known as HOST/OWNER/NAME"
            raise UsageError(what, "Give it like --project github.com/acme/shop.")
        if not all(map(_is_a_name, self.version.split("/"))):
            raise UsageError("the dashboard's version is not known", "Give a branch or a tag, like --version main.")
        return f"/api/reports/{quote(self.project)}/{quote(self.version)}"


class _Stored(msgspec.Struct):
    href: str


def upload(root: Path, outcome: RunOutcome, to: Destination, score_only: bool) -> str:
    """Sends the report, or only its score, and gives the address at which it is shown."""
    path, base = to.path, checked_address(to.url)
    findings, report = outcome.findings, root / outputs.MERGED_JSON
    if not findings or findings.partial or not report.is_file():
        what = "the last run has no score for the whole project, so nothing was sent"
        raise Untrusted(what, "Run `mutaflow verify` or `mutaflow report` first.")
    # The dashboard works Stryker's score out of a report, so a badge is the same either way.
    body = {"mutationScore": findings.counts.scores["stryker_score"]} if score_only else report.read_bytes()
    rest = Rest(_API, base, {"X-Api-Key": token_in(credentials.DASHBOARD_KEY, _SET_THE_KEY)})
    return rest.ask("PUT", path, _Stored, body, {"module": to.module} if to.module else {}).href


def checked_address(url: str) -> str:
    """The address, unless the key and the source would cross a network unencrypted."""
    try:
        parts = urlsplit(url)
        is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        is_plain = parts.hostname and parts.port != 0 and not re.search(r"[@?#\s]", url) and url.isascii()
    except ValueError:
        is_private = is_plain = False
    if not (is_private and is_plain):
        raise UsageError("--url is not a plain https address", f"Write it like {PUBLIC}.")
    return url.rstrip("/")


def _is_a_name(part: str) -> bool:
    return part not in ("", ".", "..") and part.isprintable()


# The names that Stryker's own reporters would use


def own_project(root: Path) -> str:
    return project_of(git.output_of(root, "remote", "get-url", "origin"))


def project_of(remote: str) -> str:
    """`github.com/acme/shop` for any address of that repository. A password in it is dropped."""
    match = _REMOTE.fullmatch(remote)
    return f"{match['host']}/{match['path']}" if match else ""


def own_version(root: Path) -> str:
    service = services.current()
    ref = os.environ.get(service.REF, "") if service else ""
    return version_of(ref or git.output_of(root, "symbolic-ref", "--quiet", "HEAD"))


def version_of(ref: str) -> str:
    if pull_request := _PULL_REQUEST.fullmatch(ref):
        return f"PR-{pull_request[1]}"
    return re.sub("^refs/(heads|tags)/", "", ref)
