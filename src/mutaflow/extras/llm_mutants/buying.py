"""Asking about new functions, best first, until the queue, the budget or the yield runs out."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from statistics import fmean

from mutaflow.extras.llm_mutants import questions
from mutaflow.extras.llm_mutants.functions import Function
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.llm_mutants.store import StoredAnswer
from mutaflow.llm.asking import Asker
from mutaflow.llm.protocol import Answer
from mutaflow.system import cancellation


@dataclass
class Generation:
    answers: dict[Function, Answer] = field(default_factory=dict)
    """Those that failed too."""
    stopped: str = ""

    @property
    def cost_usd(self) -> float:
        return sum(each.cost_usd for each in self.answers.values())

    @property
    def failures(self) -> dict[Function, Answer]:
        return {function: answer for function, answer in self.answers.items() if answer.value is None}


@dataclass(frozen=True)
class ProposalGenerator:
    asker: Asker
    options: LlmMutantOptions
    question: str
    save: Callable[[StoredAnswer], object]
    count_mutants: Callable[[StoredAnswer], int]

    def buy(self, functions: Sequence[Function], finished: Callable[[str], None]) -> Generation:
        """However it ends, the calls under way finish and are saved."""
        purchase, queue, parallel = Generation(), deque(functions), self.options.settings.parallel
        yields: deque[int] = deque(maxlen=self.options.yield_window)
        under_way: dict[Future[Answer | None], Function] = {}
        with ThreadPoolExecutor(parallel) as pool:
            while under_way or (queue and not purchase.stopped):
                while queue and len(under_way) < parallel and not purchase.stopped:
                    function = queue.popleft()
                    under_way[pool.submit(cancellation.inheriting(self._ask_and_save), function)] = function
                for call in wait(under_way, return_when=FIRST_COMPLETED).done:
                    function = under_way.pop(call)
                    if answer := call.result():
                        purchase.answers[function] = answer
                        entry = self._entry(function, answer)
                        yields.append(self.count_mutants(entry) if entry else 0)
                        finished("answered" if entry else "failed")
                    purchase.stopped = purchase.stopped or (
                        self._meagre(yields) if answer else self.asker.spending.stopped
                    )
        return purchase

    def _ask_and_save(self, function: Function) -> Answer | None:
        answer = self.asker.ask(questions.question_about(function, self.options.proposals_per_function))
        if answer and (entry := self._entry(function, answer)):
            self.save(entry)
        return answer

    def _entry(self, function: Function, answer: Answer) -> StoredAnswer | None:
        if answer.value is None:
            return None
        model, proposals = self.options.settings.model, questions.proposals_in(answer.value)
        return StoredAnswer(function.fingerprint, model, self.question, function.file.path, function.name, proposals)

    def _meagre(self, yields: Sequence[int]) -> str:
        if len(yields) < self.options.yield_window or fmean(yields) >= self.options.min_yield:
            return ""
        return f"the last {len(yields)} calls gave {fmean(yields):.2g} mutants each, which is below `min_yield`"
