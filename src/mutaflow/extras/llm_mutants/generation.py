"""Generation: asking a model for proposals.

The functions are ranked by how likely they are to give useful mutants. Each is asked about in a
call of its own, best first, until the functions, the budget or the yield run out.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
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

# Which functions are worth a call

_BRANCHES = ("If", "For", "While", "Do", "Switch", "Catch", "Conditional")
"""What both parsers' kinds for branches and loops start with."""
_BOUNDS = ("<", "<=", ">", ">=")


def risk(function: Code) -> float:
    """How many ways a function has of being slightly wrong."""
    return sum(map(_risk_of_node, function.walk()))


def _risk_of_node(code: Code) -> float:
    if code.kind is Kind.INDEX or (code.kind is Kind.OPERATOR and code.label in _BOUNDS):
        return 2
    if code.kind is Kind.CALL:
        return 0.5 * len(code.parts[-1].parts)
    if code.kind in (Kind.STATEMENT, Kind.SCOPE, Kind.TERNARY, Kind.OTHER):
        return 1 if code.syntax.kind.startswith(_BRANCHES) else 0
    if code.kind is Kind.OPERATOR:
        return 0 if code.label == "=" else 1
    return 1 if code.kind is Kind.NUMBER else 0


def expected_value(function: Code) -> float:
    """A function's risk, doubled if it can have faults that go beyond one operator.

    It can if it mixes operators, or has values whose order matters.
    """
    collections = [code for code in function.all(Kind.LIST) if code.is_expression]
    argument_lists = [call.parts[-1] for call in function.all(Kind.CALL)]
    has_ordered_values = any(len(values.parts) > 1 for values in (*collections, *argument_lists))
    mixes_operators = len(set(function.labels(Kind.OPERATOR)) - {"="}) > 1
    return risk(function) * (2 if has_ordered_values or mixes_operators else 1)


def ranked(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    """The functions with enough risk, best first.

    Of equal functions only the first is listed, because its answer serves them all.
    """
    distinct: dict[str, Function] = {}
    for function in functions:
        distinct.setdefault(function.fingerprint, function)
    risky = [function for function in distinct.values() if risk(function.code) >= options.min_risk]
    return sorted(risky, key=lambda function: -expected_value(function.code))


def capped(functions: Iterable[Function], options: LlmMutantOptions) -> list[Function]:
    """The first `functions_per_file` of each file's functions."""
    counts: Counter[str] = Counter()
    chosen = []
    for function in functions:
        counts[function.file.path] += 1
        if counts[function.file.path] <= options.functions_per_file:
            chosen.append(function)
    return chosen


# The question. Any change to its templates or its schema has every function paid for again.

_FIELDS = {
    "original": "One whole expression or statement of the function, which occurs in it only once.",
    "replacement": "What takes its place. Empty to drop a statement.",
    "why": "The mistake that this imitates, in a few words.",
}
_PROPERTIES = {name: {"type": "string", "description": text} for name, text in _FIELDS.items()}
_SCHEMA = closed(proposals=list_of(closed(**_PROPERTIES)))
_BASE_TOKENS = 2000
_TOKENS_PER_PROPOSAL = 200


def question_about(function: Function, most_proposals: int) -> Question:
    """The question about one function.

    It names no file and shows no comment, so it depends on little besides the fingerprint.
    """
    source = without_comments(function.file.text, function.code.syntax)
    return _question(function.file.language.NAME, source, most_proposals)


def question_key(language: str, most_proposals: int) -> str:
    """A hash of all that is asked, but for the function."""
    question = _question(language, "", most_proposals)
    return digest_of([question.system, question.prompt, question.schema])[:16]


def _question(language: str, source: str, most_proposals: int) -> Question:
    system = rendered("extras_system.txt.j2", language=language)
    prompt = rendered("extras_prompt.txt.j2", source=source, most=most_proposals)
    return Question(system, prompt, _SCHEMA, _BASE_TOKENS + _TOKENS_PER_PROPOSAL * most_proposals)


# Asking


@dataclass
class Generation:
    """What came of asking about some functions."""

    answers: dict[Function, Answer] = field(default_factory=dict)
    """The model's answer for each function, including calls that failed."""
    stopped: str = ""
    """Why no more functions were asked about, if a limit was reached."""

    @property
    def cost_usd(self) -> float:
        return sum(answer.cost_usd for answer in self.answers.values())

    @property
    def failures(self) -> dict[Function, Answer]:
        return {function: answer for function, answer in self.answers.items() if answer.value is None}


@dataclass(frozen=True)
class ProposalGenerator:
    """Asks about functions, several at once, and saves each answer as soon as it arrives."""

    asker: Asker
    options: LlmMutantOptions
    question_key: str
    save: Callable[[StoredAnswer], object]
    add_mutants: Callable[[StoredAnswer], int]
    """Filters an answer, and gives the number of new mutants in it."""

    def generate(self, functions: Sequence[Function], finished: Callable[[str], None]) -> Generation:
        """Asks about the functions in their order, and tells `finished` how each call went.

        However it ends, the calls under way finish and their answers are saved.
        """
        generation = Generation()
        waiting = deque(functions)
        under_way: dict[Future[Answer | None], Function] = {}
        yields: deque[int] = deque(maxlen=self.options.yield_window)
        with ThreadPoolExecutor(self.options.parallel) as pool:
            while under_way or (waiting and not generation.stopped):
                while waiting and len(under_way) < self.options.parallel and not generation.stopped:
                    function = waiting.popleft()
                    call = pool.submit(cancellation.inheriting(self._ask_and_save), function)
                    under_way[call] = function
                for call in wait(under_way, return_when=FIRST_COMPLETED).done:
                    function, answer = under_way.pop(call), call.result()
                    if answer is None:  # the budget has refused the call
                        generation.stopped = generation.stopped or self.asker.spending.stopped
                        continue
                    generation.answers[function] = answer
                    stored = self._as_stored(function, answer)
                    yields.append(self.add_mutants(stored) if stored else 0)
                    finished("answered" if stored else "failed")
                    generation.stopped = generation.stopped or self._low_yield(yields)
        return generation

    def _ask_and_save(self, function: Function) -> Answer | None:
        answer = self.asker.ask(question_about(function, self.options.proposals_per_function))
        if answer and (stored := self._as_stored(function, answer)):
            self.save(stored)
        return answer

    def _as_stored(self, function: Function, answer: Answer) -> StoredAnswer | None:
        """An answer as it is saved, or None for a call that failed. It fits the schema by now."""
        if answer.value is None:
            return None
        return StoredAnswer(
            fingerprint=function.fingerprint,
            model=self.options.model,
            question=self.question_key,
            file=function.file.path,
            function=function.name,
            proposals=msgspec.convert(answer.value["proposals"], tuple[ProposedEdit, ...]),
        )

    def _low_yield(self, yields: Sequence[int]) -> str:
        """The reason to stop if the last calls gave too few mutants, and else empty."""
        if len(yields) < self.options.yield_window or fmean(yields) >= self.options.min_yield:
            return ""
        return f"the last {len(yields)} calls gave {fmean(yields):.2g} mutants each, which is below `min_yield`"
