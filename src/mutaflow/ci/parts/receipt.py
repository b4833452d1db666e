"""How much the parts tested, which the commands after the merge see only as reused."""

import json
from dataclasses import asdict

from mutaflow.core import target_model
from mutaflow.reports.last_run import PartStatistics
from mutaflow.reports.outputs import PART_STATISTICS
from mutaflow.system import services
from mutaflow.system.files import read_record, write_atomically
from mutaflow.system.run import Run


def write(run: Run, parts: int, tested: int) -> None:
    receipt = PartStatistics(services.build(), target_model.tree_key(run), parts, tested)
    write_atomically(run.root / PART_STATISTICS, json.dumps(asdict(receipt)) + "\n")


def drop(run: Run) -> None:
    (run.root / PART_STATISTICS).unlink(missing_ok=True)


def drop_if_outdated(run: Run) -> None:
    receipt = read_record(run.root / PART_STATISTICS, PartStatistics)
    if receipt and receipt.files != target_model.tree_key(run):
        drop(run)
