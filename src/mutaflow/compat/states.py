"""The old slice runner's line on the state of every slice."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from mutaflow.pipeline.stage_code import StageCode
from mutaflow.stage import Context
from mutaflow.system.console import show


class States:
    def __init__(self, names: Sequence[str]) -> None:
        self._states = dict.fromkeys(names, "queued")
        self._lock = threading.Lock()

    def watching(self, mutate: StageCode) -> StageCode:
        """The `mutate` stage, telling us what it does."""

        def run(context: Context) -> None:
            self._follow(context, "running", mutate.run)

        def skipped(context: Context) -> None:
            show(f"SKIPPED {_name(context)} — its report is up to date; --force runs it again")
            self._follow(context, "queued", mutate.skipped)

        return replace(mutate, run=run, skipped=skipped)

    def close(self) -> None:
        """A slice that has not started by the end was stopped by its build, or by a guard."""
        self._set({name: "failed" for name, state in self._states.items() if state != "done"})

    def _follow(self, context: Context, state: str, hook: Callable[[Context], object] | None) -> None:
        self._set({_name(context): state})
        try:
            if hook:
                hook(context)
        except BaseException:
            self._set({_name(context): "failed"})
            raise
        self._set({_name(context): "done"})

    def _set(self, changes: dict[str, str]) -> None:
        with self._lock:
            if changes.items() <= self._states.items():
                return
            self._states |= changes
            states = self._states.values()
            show(", ".join(f"slice {number}/{len(states)} {state}" for number, state in enumerate(states, 1)))


def _name(context: Context) -> str:
    return context.own_slices[0].name
