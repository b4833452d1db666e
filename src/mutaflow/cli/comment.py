"""`mutaflow comment`: shows the last run on its pull request.

A failure is only a warning. A step that failed would fail the pull request, whatever the gate said.
"""

from argparse import ArgumentParser, Namespace

from mutaflow.ci import outcome
from mutaflow.ci.pull_requests import azure, github
from mutaflow.ci.pull_requests.comments import Commenter
from mutaflow.cli import publish
from mutaflow.model.errors import UsageError
from mutaflow.pipeline.load import find
from mutaflow.system import services
from mutaflow.system.console import show, warn


def configure(parser: ArgumentParser) -> None:
    publish.configure(parser)
    threads = "the most threads to open on new survivors; 10 by default"
    parser.add_argument("--max-threads", type=int, default=10, metavar="N", help=threads)


def main(arguments: Namespace) -> None:
    if arguments.max_threads < 0:
        remedy = "Give 0 for the summary and the status alone."
        raise UsageError(f"--max-threads is {arguments.max_threads}", remedy)
    if reason := _nowhere_to_comment():
        show(f"No comments: {reason}.")
        return
    try:
        _comment(arguments)
    except Exception as error:
        what = "The pull request was not brought up to date"
        _warn(f"{what}, which does not change the gate: {error}")


def _comment(arguments: Namespace) -> None:
    host = azure if azure.has_a_pull_request() else github
    if host.is_from_a_fork():
        what = "it comes from a fork, whose builds are not trusted with the token"
        raise UsageError(what, "See the run's summary.")
    pull_request, root = host.from_environment(), find(arguments.pipeline).parent
    last_run = outcome.read(root, arguments.base)
    commenter = Commenter(root, last_run, pull_request, arguments.max_threads)
    commenter.perform()
    for error in commenter.rejected:
        _warn(f"A comment was left out, which does not change the gate: {error}")


def _nowhere_to_comment() -> str:
    """Why this build has no pull request to comment on. It is empty if it has one."""
    if not (azure.has_a_pull_request() or github.has_a_pull_request()):
        return "this is not the build of a pull request in Azure Pipelines or GitHub Actions"
    if azure.has_a_pull_request() and not azure.is_in_azure_repos():
        instead = "The annotations and summary of `mutaflow publish` do the job"
        return f"the repository is not in Azure Repos. {instead}"
    return ""


def _warn(text: str) -> None:
    if service := services.listening():
        service.annotate("warning", text)
    else:
        warn(text)
