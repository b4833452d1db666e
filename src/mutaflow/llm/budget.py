"""The budget: the limits on cost, on calls, and on calls at once.

The most that a call can cost is reserved before it is sent, so that no limit is ever passed.
"""

import threading
from dataclasses import dataclass, replace

from mutaflow.llm.settings import Settings


@dataclass(frozen=True)
class Spending:
    """What has been spent so far."""

    cost_usd: float = 0
    calls: int = 0
    """The number of calls, with retries."""
    stopped: str = ""
    """Why nothing more is asked, once that is so."""


class Budget:
    def __init__(self, settings: Settings) -> None:
        self.spending = Spending()
        self._settings = settings
        self._reserved: list[float] = []
        self._dearest_overrun = 0.0
        """The dearest call that cost more than it reserved. Every later call reserves as much."""
        self._changed = threading.Condition()

    def reserve(self, worst: float) -> float | None:
        """Reserves a call's worst case and gives the amount, or gives None if a limit is reached.

        The first refusal is final. It first waits for the calls under way, which may cost less.
        """
        with self._changed:
            while not self.spending.stopped:
                worst = max(worst, self._dearest_overrun)
                if reason := self._refusal(worst):
                    self.stop(reason)
                elif self._has_room_now(worst):
                    self._reserved.append(worst)
                    self.spending = replace(self.spending, calls=self.spending.calls + 1)
                    return worst
                else:
                    self._changed.wait()
            return None

    def settle(self, reserved: float, cost: float) -> None:
        """Replaces a reservation with what the call has cost."""
        with self._changed:
            self._reserved.remove(reserved)
            if cost > reserved:
                self._dearest_overrun = max(self._dearest_overrun, cost)
            self.spending = replace(self.spending, cost_usd=self.spending.cost_usd + cost)
            self._changed.notify_all()

    def stop(self, reason: str) -> None:
        with self._changed:
            self.spending = replace(self.spending, stopped=self.spending.stopped or reason)
            self._changed.notify_all()

    def _has_room_now(self, worst: float) -> bool:
        has_a_free_slot = len(self._reserved) < self._settings.parallel
        return has_a_free_slot and self._fits(sum(self._reserved) + worst)

    def _fits(self, more: float) -> bool:
        return self.spending.cost_usd + more <= self._settings.max_cost_usd

    def _refusal(self, worst: float) -> str:
        """Why a call can never be made. It is empty if one may be, now or later."""
        most_calls, spent = self._settings.max_calls, self.spending
        if most_calls is not None and spent.calls >= most_calls:
            return f"`max_calls` ({most_calls}) is reached"
        if not self._fits(worst):
            return (
                f"the budget, `max_cost_usd` (${self._settings.max_cost_usd:g}), could be passed: "
                f"${spent.cost_usd:.4f} is spent, and the next call may cost ${worst:.4f}"
            )
        return ""
