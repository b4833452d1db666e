"""Record the true verdicts of projects and their generated edits, from full runs of stock Stryker.

They are kept by the content of the tree.
So an interrupted recording resumes, and `benchmarks.edits` finds them.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from benchmarks.commands import run_main, say
from benchmarks.drawing import draw_edits
from benchmarks.projects import Changes, Edit, MeasuredProject, ProjectCopy, add_project_options, load_project
from benchmarks.verdicts import Report, parse_report


@dataclass(frozen=True)
class References:
    project: MeasuredProject
    folder: Path
    allowance: int
    """The seconds added to each mutant's time limit, so that load causes no false timeout."""

    def recorded(self, tree: Changes) -> Report | None:
        path = self.path(tree)
        return parse_report(path.read_bytes()) if path.exists() else None

    def true_verdicts(self, name: str, tree: Changes) -> Report:
        if report := self.recorded(tree):
            return report
        say(f"{self.project.root.name}: stock reference run, {name}")
        with self._fresh_copy(tree) as root:
            run = self.project.stock.full(root, allowance=self.allowance)
        _save(self.path(tree), run.document)
        say(f"{self.project.root.name}: recorded {self.path(tree).name} in {run.seconds:.0f} s")
        return run.report

    def edits(self, unedited: Report, seed: int, count: int) -> Iterator[Edit]:
        return islice(draw_edits(unedited, self.project.files, seed, self._tests_pass), count)

    def path(self, tree: Changes) -> Path:
        return self.folder / f"{self.project.key(tree)}.json"

    def _tests_pass(self, tree: Changes) -> bool:
        """Whether the tests pass. The answer is kept, so a later run draws the same edits."""
        answer = self.path(tree).with_suffix(".tests")
        if not answer.exists():
            say(f"{self.project.root.name}: checking that an edit keeps the tests passing")
            with self._fresh_copy(tree) as root:
                _save(answer, b"pass" if self.project.stock.tests_pass(root) else b"fail")
        return answer.read_bytes() == b"pass"

    @contextmanager
    def _fresh_copy(self, tree: Changes) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="reference-", ignore_cleanup_errors=True) as scratch:
            copy = ProjectCopy(self.project.root, Path(scratch, "project"))
            copy.switch_to(tree)
            yield copy.root


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)


def _record(references: References, seed: int, count: int) -> Iterator[Report]:
    unedited = references.true_verdicts("unedited", {})
    yield unedited
    for edit in references.edits(unedited, seed, count):
        yield references.true_verdicts(edit.name, edit.after)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.references", description=__doc__)
    parser.add_argument(
        "projects",
        nargs="+",
        type=Path,
        metavar="PROJECT",
        help="git repositories, taken in turns",
    )
    parser.add_argument(
        "--references",
        required=True,
        type=Path,
        metavar="DIR",
        help="where the verdicts are kept",
    )
    add_project_options(parser)
    options = parser.parse_args()
    recordings = []
    for root in options.projects:
        references = References(load_project(root, options), options.references, options.allowance)
        recordings.append(_record(references, options.seed, options.edits))
    for turn, _ in enumerate(zip_longest(*recordings)):
        say(f"recorded: the unedited trees and {turn} of {options.edits} edits")
    return 0


if __name__ == "__main__":
    run_main(main)
