"""`mutaflow accept ID... --reason TEXT`: records survivors in the baseline as equivalent."""

from argparse import ArgumentParser, Namespace

from mutaflow.model.errors import UsageError
from mutaflow.model.scores import headline
from mutaflow.pipeline.running import load_for, opened
from mutaflow.survivors import formatting
from mutaflow.survivors.by_id import Acceptance
from mutaflow.system.console import show
from mutaflow.system.run import BASELINE


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `mutaflow survivors` lists them")
    why = "why no test can kill it; required"
    parser.add_argument("--reason", default="", metavar="TEXT", help=why)


def main(arguments: Namespace) -> None:
    if not (reason := arguments.reason.strip()):
        remedy = 'Add --reason "why no test can kill it".'
        raise UsageError("a survivor is accepted only with a reason", remedy)
    with opened(load_for(arguments.pipeline, "accept"), "accept") as project:
        _show(project.accept(arguments.ids, reason))


def _show(acceptance: Acceptance) -> None:
    for item in acceptance.items:
        show(f"Accepted {item.id}  {item.result.mutant.place}  {formatting.change(item)}")
    for reason in acceptance.replaced_reasons:
        show(f"That replaces the reason: {reason}")

    if acceptance.is_changed:
        show(f"Wrote {BASELINE}. Commit it.")
    else:
        show(f"{BASELINE} had that reason already.")
    if acceptance.is_new_file:
        until = "until `mutaflow baseline` records them"
        show(f"It is new, so `verify` fails on every other survivor {until}.")

    if acceptance.counts:
        show(headline(acceptance.counts, acceptance.equivalent))
    else:
        show("`mutaflow verify` gives the score, with and without the equivalent survivors.")
