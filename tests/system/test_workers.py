import pytest

from mutaflow.model.errors import UsageError
from mutaflow.system import workers

V2, V1 = "sys/fs/cgroup", "sys/fs/cgroup/cpu"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({f"{V2}/cpu.max": "max 100000\n"}, 8),
        ({f"{V2}/cpu.max": "250000 100000\n"}, 3),
        ({f"{V2}/cpu.max": "10000 100000\n"}, 1),
        ({f"{V2}/cpu.max": "1600000 100000\n"}, 8),
        ({"proc/self/cgroup": "0::/a/b\n", f"{V2}/a/cpu.max": "2 1", f"{V2}/a/b/cpu.max": "4 1"}, 2),
        ({f"{V1}/cpu.cfs_quota_us": "-1\n", f"{V1}/cpu.cfs_period_us": "100000\n"}, 8),
        ({"proc/self/cgroup": "4:cpu:/a\n", f"{V1}/a/cpu.cfs_quota_us": "4\n", f"{V1}/a/cpu.cfs_period_us": "1\n"}, 4),
    ],
)
def test_the_tightest_limit_counts(project, monkeypatch, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    for path, text in files.items():
        project.write(path, text)
    assert workers.cores(project.root) == cores


def test_the_budget_can_be_set(monkeypatch):
    monkeypatch.setenv("MUTAFLOW_WORKERS", "12")
    assert workers.budget() == 12
    monkeypatch.setenv("MUTAFLOW_WORKERS", "0")
    with pytest.raises(UsageError, match="MUTAFLOW_WORKERS"):
        workers.budget()
