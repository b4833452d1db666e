import threading

import pytest

from mutaflow.languages.dotnet.host.pool import as_finished


def test_leaving_early_ends_the_work_in_hand_and_starts_no_more():
    stop, begun = threading.Event(), []

    def work(_, item):
        begun.append(item)
        return item == 0 or stop.wait()

    results = as_finished(work, range(100), 2, stop)
    assert next(results) == (0, True)
    results.close()
    assert len(begun) <= 3 and not stop.is_set()


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(as_finished(lambda _, item: 1 / item, [1, 0], 2, threading.Event()))
