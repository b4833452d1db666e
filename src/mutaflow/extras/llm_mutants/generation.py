"""Which functions are worth a call, and in which order."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from statistics import fmean

import msgspec

from mutaflow.extras.llm_mutants.code import Code, Kind
from mutaflow.extras.llm_mutants.functions import Function, without_comments
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.llm_mutants.store import ProposedEdit, StoredAnswer
from mutaflow.llm.asking import Asker
from mutaflow.llm.prompts import closed, list_of, rendered
from mutaflow.llm.protocol import Answer, Question
from mutaflow.system import cancellation
from mutaflow.system.files import digest_of

_BRANCHES = ("If", "For", "While", "Do", "Switch", "Catch", "Conditional")
"""How both parsers' kinds for them start."""
_BOUNDS = ("<", "<=", ">", ">=")


def risk(function: Code) -> float:
    """How many ways it has of being slightly wrong."""
    return sum(map(_weight, function.walk()))


def expected_value(function: Code) -> float:
    """Risk counts double where the faults go beyond one operator: mixed operators, or values in a given order."""
    has_an_order = any(each.kind is Kind.LIST and each.is_expression and each.parts[1:] for each in function.walk())
    has_arguments = any(each.kind is Kind.CALL and each.parts[-1].parts[1:] for each in function.walk())
    is_rich = has_an_order or has_arguments or len(set(function.labels(Kind.OPERATOR)) - {"="}) > 1
    return risk(function) * (2 if is_rich else 1)


def ranked(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    """Those with enough risk, best first. Of equal functions only the first, whose answer serves them all."""
    distinct: dict[str, Function] = {}
    for each in functions:
        distinct.setdefault(each.fingerprint, each)
    worthy = [each for each in distinct.values() if risk(each.code) >= options.min_risk]
    return sorted(worthy, key=lambda each: -expected_value(each.code))


def capped(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    taken: Counter[str] = Counter()
    chosen = []
    for each in functions:
        taken[each.file.path] += 1
        if taken[each.file.path] <= options.functions_per_file:
            chosen.append(each)
    return chosen


def _weight(code: Code) -> float:
    if code.kind is Kind.INDEX or (code.kind is Kind.OPERATOR and code.label in _BOUNDS):
        return 2
    if code.kind is Kind.CALL:
        return 0.5 * len(code.parts[-1].parts)
    if code.kind in (Kind.STATEMENT, Kind.SCOPE, Kind.TERNARY, Kind.OTHER):
        return float(code.syntax.kind.startswith(_BRANCHES))
    return float(code.kind is Kind.NUMBER or (code.kind is Kind.OPERATOR and code.label != "="))


# What a model is asked about a function, and the form of its answer.


_FIELDS = {
    "original": "One whole expression or statement of the function, which occurs in it only once.",
    "replacement": "What takes its place. Empty to drop a statement.",
    "why": "The mistake that this imitates, in a few words.",
}
_TOKENS, _TOKENS_A_PROPOSAL = 2000, 200
_PROPOSAL = closed(**{name: {"type": "string", "description": meaning} for name, meaning in _FIELDS.items()})
SCHEMA = closed(proposals=list_of(_PROPOSAL))


def question_about(function: Function, most: int) -> Question:
    """It names no file and shows no comment, so that it depends on little besides the fingerprint."""
    return _question(function.file.dialect.NAME, without_comments(function.file.text, function.code.syntax), most)


def key_of(language: str, most: int) -> str:
    """A hash of all that is asked, but for the function."""
    question = _question(language, "", most)
    return digest_of([question.system, question.prompt, question.schema])[:16]


def proposals_in(answer: Mapping[str, object]) -> tuple[ProposedEdit, ...]:
    """The answer must fit the schema."""
    return msgspec.convert(answer["proposals"], tuple[ProposedEdit, ...])


def _question(language: str, source: str, most: int) -> Question:
    system = rendered("extras_system.txt.j2", language=language)
    prompt = rendered("extras_prompt.txt.j2", source=source, most=most)
    return Question(system, prompt, SCHEMA, _TOKENS + _TOKENS_A_PROPOSAL * most)


# Asking about new functions, best first, until the queue, the budget or the yield runs out.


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
        answer = self.asker.ask(question_about(function, self.options.proposals_per_function))
        if answer and (entry := self._entry(function, answer)):
            self.save(entry)
        return answer

    def _entry(self, function: Function, answer: Answer) -> StoredAnswer | None:
        if answer.value is None:
            return None
        model, proposals = self.options.settings.model, proposals_in(answer.value)
        return StoredAnswer(function.fingerprint, model, self.question, function.file.path, function.name, proposals)

    def _meagre(self, yields: Sequence[int]) -> str:
        if len(yields) < self.options.yield_window or fmean(yields) >= self.options.min_yield:
            return ""
        return f"the last {len(yields)} calls gave {fmean(yields):.2g} mutants each, which is below `min_yield`"
