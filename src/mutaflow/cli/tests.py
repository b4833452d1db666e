"""`mutaflow tests [PATH...] [--since REF]`: says whether each test checks anything."""

import json
from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import GateFailed, Untrusted, UsageError
from mutaflow.model.judged_tests import Worth
from mutaflow.pipeline.running import load_for, opened
from mutaflow.reports import judged_tests
from mutaflow.survivors.weak_tests import Choice
from mutaflow.system.console import json_answer, show, show_all, warn


def configure(parser: ArgumentParser) -> None:
    paths = "only the tests in these files, folders or globs"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=paths)
    since = "only the tests that were added or edited since the merge base with this git ref"
    parser.add_argument("--since", metavar="REF", help=since)
    counts = "count each test's kills, and do not stop at its first"
    parser.add_argument("--counts", action="store_true", help=counts)
    as_json = "print one JSON list, and all else to standard error"
    parser.add_argument("--json", action="store_true", help=as_json)


def main(arguments: Namespace) -> None:
    if arguments.since == "":
        raise UsageError("--since is empty", "Name a branch or a commit.")
    choice = Choice(arguments.paths, arguments.since or "", counts=arguments.counts)
    with (
        json_answer(arguments.json) as answer,
        opened(load_for(arguments.pipeline, "tests"), "tests") as project,
    ):
        judged = project.judge_tests(choice)
        if judged.warnings and not judged.tests:
            raise Untrusted("no test can be judged", "The line on the runner says why it was chosen.", judged.warnings)
        for warning in judged.warnings:
            warn(warning)
        if arguments.json:
            answer(json.dumps([judged_tests.as_json(test) for test in judged.tests]))
        else:
            show_all(judged_tests.as_text(judged))
            show("")

        if judged.of(Worth.KILLS_NOTHING):
            raise GateFailed(judged_tests.summary(judged), "Make each assert what its code returns or does.")
        show(f"{judged_tests.summary(judged)}.")
