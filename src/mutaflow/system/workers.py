"""The worker budget: how many things may run at once."""

import math
import os
from contextlib import suppress
from pathlib import Path

from mutaflow.model.errors import UsageError


def budget() -> int:
    """The number in MUTAFLOW_WORKERS, or else every core that we may use."""
    chosen = os.environ.get("MUTAFLOW_WORKERS")
    if not chosen:
        return cores()
    if not chosen.isdecimal() or int(chosen) < 1:
        raise UsageError(
            f'MUTAFLOW_WORKERS is "{chosen}"',
            "Set it to a whole number of 1 or more.",
        )
    return int(chosen)


def cores(system: Path = Path("/")) -> int:
    """The machine's cores, less what affinity and a container's CPU quota withhold."""
    has_affinity = hasattr(os, "sched_getaffinity")
    visible = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return max(1, min([visible, *_quotas(system)]))


def _quotas(system: Path) -> list[int]:
    """The CPU limit of our control group and of each one above it, under cgroup v2 and v1."""
    mount, quotas = system / "sys/fs/cgroup", []
    groups = ["/"]
    with suppress(OSError):
        lines = (system / "proc/self/cgroup").read_text().splitlines()
        groups += [line.split(":", 2)[2] for line in lines]
    for group in {above for path in groups for above in (Path(path[1:]), *Path(path[1:]).parents)}:
        v1_files = [mount / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in ([mount / group / "cpu.max"], v1_files):
            with suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas
