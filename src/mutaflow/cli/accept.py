"""`mutaflow accept WHAT... --reason TEXT`: records chosen survivors in the baseline."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from mutaflow.model.errors import UsageError
from mutaflow.model.scores import headline
from mutaflow.model.text import counted
from mutaflow.pipeline.running import load_for, opened
from mutaflow.survivors import formatting
from mutaflow.survivors.acceptance import Acceptance
from mutaflow.survivors.work_list import WorkItem
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE

_MOST_LISTED = 50


def configure(parser: ArgumentParser) -> None:
    what = "a survivor's id, a function, PATH:FUNCTION, or a file, folder or glob"
    parser.add_argument("names", nargs="+", metavar="WHAT", help=what)
    parser.add_argument("--reason", default="", metavar="TEXT", help="why it may stay; required")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--equivalent",
        action="store_const",
        const=True,
        help="no test can kill it, so the adjusted score leaves it out; the default for an id",
    )
    kind.add_argument(
        "--not-worth-testing",
        dest="equivalent",
        action="store_const",
        const=False,
        help="a test could kill it, so it raises no score; the default for all but an id",
    )


def main(arguments: Namespace) -> None:
    if not (reason := arguments.reason.strip()):
        remedy = 'Add --reason "why no test can kill it, or why none is worth writing".'
        raise UsageError("a survivor is accepted only with a reason", remedy)
    with opened(load_for(arguments.pipeline, "accept"), "accept") as project:
        _show(project.accept(arguments.names, reason, equivalent=arguments.equivalent))


def _show(acceptance: Acceptance) -> None:
    _list(acceptance.as_equivalent, "as equivalent")
    _list(acceptance.as_not_worth_testing, "as not worth testing")
    for reason in acceptance.replaced_reasons:
        show(f"That replaces the reason: {reason}")
    if acceptance.passed_over:
        left = counted(acceptance.passed_over, "survivor")
        show(f"Left {left} with an earlier reason alone. To replace a reason, give the id.")

    if acceptance.is_changed:
        show(f"Wrote {BASELINE}. Commit it.")
    elif not acceptance.passed_over:
        show(f"{BASELINE} had that reason already.")
    if acceptance.is_new_file:
        until = "until `mutaflow baseline` records them"
        show(f"It is new, so `verify` fails on every other survivor {until}.")

    if acceptance.counts:
        show(headline(acceptance.counts, acceptance.equivalent))
    else:
        show("`mutaflow verify` gives the score, with and without the equivalent survivors.")


def _list(items: Sequence[WorkItem], kind: str) -> None:
    if items:
        show(f"Accepted {counted(len(items), 'survivor')} {kind}:")
    for item in items[:_MOST_LISTED]:
        show(f"  {item.id}  {item.result.mutant.place}  {formatting.change(item)}")
    if others := items[_MOST_LISTED:]:
        show(f"  and {len(others)} more")
