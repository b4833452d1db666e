"""The results of runs that never happened."""

from mutaflow.languages.dotnet.dry_run import result_of_first_pass
from mutaflow.languages.dotnet.runners.results import TestResult, finished


def ran(failing="", **reached):
    """`A_one=[1]` is the test A.one, which reaches mutant 1."""
    return finished(
        {
            name.replace("_", "."): TestResult(name[0], 1, "no" if name == failing else None, reached=frozenset(ids))
            for name, ids in reached.items()
        }
    )


CLEAN = ran(A_one=[1, 2], A_api=[], B_two=[3])
DRY_RUN = result_of_first_pass(CLEAN)
