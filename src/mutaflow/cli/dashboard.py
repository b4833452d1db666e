"""`mutaflow dashboard`: sends the last run's report, with its source, to the Stryker dashboard."""

from argparse import ArgumentParser, Namespace

from mutaflow.ci import dashboard, outcome
from mutaflow.pipeline.load import find
from mutaflow.system.console import show


def configure(parser: ArgumentParser) -> None:
    project = "such as github.com/acme/shop; by default, that of git's remote `origin`"
    parser.add_argument("--project", metavar="NAME", help=project)
    parser.add_argument("--version", metavar="NAME", help="by default, the branch")
    module = "by default, the folder of pipeline.yaml in the repository"
    parser.add_argument("--module", metavar="NAME", help=module)
    parser.add_argument("--url", default=dashboard.PUBLIC, help="a dashboard of your own")
    parser.add_argument("--score-only", action="store_true", help="send the score for a badge, and no source")


def main(arguments: Namespace) -> None:
    root = find(arguments.pipeline).parent
    last_run = outcome.read(root)
    destination = dashboard.Destination(
        url=arguments.url,
        project=arguments.project or dashboard.own_project(root),
        version=arguments.version or dashboard.own_version(root),
        module=last_run.folder if arguments.module is None else arguments.module,
    )
    address = dashboard.upload(root, last_run, destination, arguments.score_only)
    sent = "the score" if arguments.score_only else "the report, with the source of the mutated files"
    show(f"Sent {sent}: {address}", address=address)
