"""Mutants whose coverage a memo hides: the first test computes a value, and later ones only read it."""

from mutaflow.engines.js.config import config_of
from mutaflow.engines.js.events import Plan
from mutaflow.engines.protocol import Job
from mutaflow.system.run import Run


def hidden_by_memos(run: Run, job: Job, plan: Plan) -> frozenset[str]:
    return plan.once if config_of(run, job.target).runner == "mocha" else frozenset()
