"""The one way in which a benchmark gives up."""

import sys
from collections.abc import Callable


class BenchmarkError(Exception):
    """What happened, where; what to do."""


def run_main(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(f"benchmark: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
