"""Whether Vitest's threads may be kept from one mutant to the next. plugin/warm-pool.mjs keeps them."""

from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.installed import installed_for
from mutaflow.languages.js.layout import layout_of
from mutaflow.languages.js.node import major, version_of
from mutaflow.model.config import Target
from mutaflow.system.run import Run

_VITEST = "4.1."
"""Vitest calls its interface for pools experimental, so only a version that we have tested will do."""
_LASTING = (b"expect.extend", b"addEqualityTesters", b"addSnapshotSerializer", b"chai.")
"""These change Vitest's own modules, which are not loaded afresh, and which the thread cannot watch."""


def can_keep_threads(run: Run, target: Target) -> bool:
    def decide() -> bool:
        config, installed = config_of(run, target), installed_for(run, target)
        vitest = installed.find("vitest")
        return (
            target.runner == "auto"
            and config.runner == "vitest"
            and config.table("vitest").get("pool", "threads") == "threads"
            # StrykerJS 9 does not pass the `pool` option on.
            and major(installed.version) >= 10
            and vitest is not None
            and version_of(vitest).startswith(_VITEST)
            and not any(_leaves_a_trace(run.tree.read(path)) for path in layout_of(run, target).code)
        )

    return run.once(("js warm", target.name, target.runner), decide)


def _leaves_a_trace(code: bytes) -> bool:
    return any(word in code for word in _LASTING)
