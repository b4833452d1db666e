"""A session whose mutants run in warm hosts."""

from collections.abc import Iterator
from contextlib import contextmanager

from mutaflow.engines.dotnet.bench import Bench, Framework, Unsupported
from mutaflow.engines.protocol import Job, Session
from mutaflow.system.run import Run


def supports(framework: Framework) -> bool:
    """Whether `hosted` is worth an inventory run. It may still find something that it cannot honour."""
    return framework in (Framework.XUNIT2, Framework.NUNIT)


@contextmanager
def hosted(run: Run, job: Job, bench: Bench) -> Iterator[Session]:
    """Discovers the tests, takes their coverage and proves the switch. `Bench` says which Stryker settings it needs.

    Raises Unsupported only on entry. The bench's bin folders are copied, and never changed.
    """
    raise Unsupported("the warm host is not built yet")
    yield
