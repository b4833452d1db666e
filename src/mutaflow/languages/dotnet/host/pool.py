"""Spreads work over threads, and hands back each result as it arrives."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def as_finished(
    work: Callable[[int, T], R], items: Sequence[T], workers: int, stop: threading.Event
) -> Generator[tuple[T, R], None, None]:
    """`work` gets its worker's number. Leaving early sets `stop` until every worker has given up."""
    waiting = deque(items)
    results: SimpleQueue[tuple[T, R] | BaseException] = SimpleQueue()

    def serve(worker: int) -> None:
        while not stop.is_set():
            try:
                item = waiting.popleft()
            except IndexError:
                return
            try:
                results.put((item, work(worker, item)))
            except BaseException as error:  # raised again in the caller's thread
                results.put(error)
                return

    threads = [threading.Thread(target=serve, args=[worker], daemon=True) for worker in range(min(workers, len(items)))]
    for thread in threads:
        thread.start()
    try:
        for _ in items:
            result = results.get()
            if isinstance(result, BaseException):
                raise result
            yield result
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        stop.clear()
