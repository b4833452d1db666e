"""Hints: what a test must do to kill a survivor, and which test is nearest to that.

A hint is read off the tokens of the change, and off the verdicts of the mutants around it. It takes
no model, no parser and no mutator's name, so it serves both languages and the extras alike.
It is advice: no verdict rests on it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from mutaflow.core.declarations import word_for_file, words_of_name
from mutaflow.model.mutants import Test
from mutaflow.model.results import Result, SliceResult
from mutaflow.model.text import Position, Span, Text
from mutaflow.reports.folding import is_run, name_of

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    | [$@]*"(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | `(?:\\.|[^`\\])*`
    | \d[\w.]* | [\w$]+ | [=!]==? | [<>]= | => | && | \|\| | \?\?=? | \?\. | \+\+ | -- | [-+*/%]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_BOUNDARIES = ({"<", "<="}, {">", ">="})
_LOGICAL = {"&&", "||", "and", "or"}
_COMPARING = {"<", "<=", ">", ">=", "==", "===", "!=", "!=="}
_ADDING, _MULTIPLYING = {"+", "-", "+=", "-="}, {"*", "/", "*=", "/="}
_ENDS_A_STATEMENT = (";", "{", "}")
_ENDS_A_HEAD = re.compile(r"(\)|=>|\b(else|try|catch|finally|do))$")
"""What stands before a block. Code with no semicolons has no other sign of one."""
_UNNAMED = "this function"
_LONGEST_CODE = 50
_LONGEST_NAME = 90
_NEIGHBOURS = 20
"""So many mutants on each side of a survivor are asked for their tests."""
_LOOK_BACK = 3000
"""So many characters before uncovered code are searched for the branch that leads to it."""


@dataclass(frozen=True)
class Hint:
    advice: str
    """What the test must do, as a sentence. The user's code stands in backticks."""
    test: Test | None
    """The nearest test to extend."""

    def __str__(self) -> str:
        if not self.test:
            return self.advice
        file, line = self.test.file, self.test.line
        place = f" ({file}{f':{line}' if line else ''})" if file else ""
        name = self.test.name
        name = name if len(name) <= _LONGEST_NAME else f"...{name[-_LONGEST_NAME:]}"
        return f'{self.advice} Nearest test: "{name}"{place}.'


def hint_for(survivor: Result, owner: SliceResult) -> Hint:
    """The hint for a survivor, or for the removal of a block that survivors are folded under."""
    text, neighbours = _text(owner.sources[survivor.mutant.file]), _neighbours(survivor, owner)
    if is_run(survivor):
        advice = _for_a_change(survivor, owner, text)
    else:
        advice = _for_uncovered_code(survivor, owner, text, neighbours)
    return Hint(advice, _nearest_test(survivor, owner, neighbours))


@dataclass(frozen=True)
class _Code:
    """Some code as tokens, without its comments."""

    matches: Sequence[re.Match[str]]

    @classmethod
    def of(cls, source: str) -> "_Code":
        return cls([match for match in _TOKEN.finditer(source) if not match["comment"]])

    @property
    def words(self) -> list[str]:
        return [match[0] for match in self.matches]

    def cut(self, start: int = 0, end: int | None = None) -> "_Code":
        return _Code(self.matches[start:end])

    def outermost(self) -> Iterator[tuple[int, str]]:
        """The tokens that lie in no bracket, with their indices. An outer bracket is one of them."""
        depth = 0
        for index, word in enumerate(self.words):
            step = _DEPTH.get(word, 0)
            if min(depth, depth + step) == 0:
                yield index, word
            depth += step

    def before(self, *words: str) -> "_Code":
        """The code up to the first of these tokens that lies in no bracket."""
        return self.cut(0, next((index for index, word in self.outermost() if word in words), None))

    def __str__(self) -> str:
        if not self.matches:
            return "it"
        first, last = self.matches[0], self.matches[-1]
        return _quoted(first.string[first.start() : last.end()])


# Code that a test runs


def _for_a_change(survivor: Result, owner: SliceResult, text: Text) -> str:
    mutant = survivor.mutant
    old, new = _Code.of(text.cut(text.span(mutant.location))), _Code.of(mutant.replacement)
    if not old.matches:
        return "Assert what this code does."
    is_a_body = any(function.body == mutant.location for function in owner.functions.get(mutant.file, ()))
    if is_a_body and "".join(new.words) in ("{}", "()=>undefined"):
        return f"Assert what {_function_of(survivor, owner)} returns or does."
    start = text.offset(mutant.location.start)
    follows_a_head = bool(_ENDS_A_HEAD.search(text.cut(Span(max(0, start - _LOOK_BACK), start)).rstrip()[-10:]))
    return _for_a_removal(old, new, follows_a_head) or _for_a_condition(old, new) or _for_a_value(old, new)


def _for_a_removal(old: _Code, new: _Code, follows_a_head: bool) -> str | None:
    words, left = old.words, "".join(new.words)
    has_statements = len(words) < 3 or ";" in words or words[1] in ("return", "throw")
    is_a_block = left == "{}" and (has_statements or follows_a_head)
    if left == "()=>undefined":
        return f"Assert what {old} returns or does."
    if left not in ("", ";") and not is_a_block:
        return None
    statement = (old.cut(1, -1) if is_a_block else old).before(";")
    match statement.words:
        case ["throw", *_]:
            return f"Assert that {statement.cut(1)} is thrown."
        case ["return" | "yield" | "break" | "continue", *_]:
            return f"Assert what {statement} changes: the tests pass without it."
        case _ if is_a_block and len(statement.words) < len(words) - 3:
            return "Assert the effect of this block: the tests pass without it."
    return f"Assert the effect of {statement}: the tests pass without it."


def _for_a_condition(old: _Code, new: _Code) -> str | None:
    words, changed = old.words, new.words
    if changed in (["true"], ["false"]) and words not in (["true"], ["false"]):
        return _other_branch(old, is_always=changed == ["true"])
    if changed[:3] in (["(", "true", "?"], ["(", "false", "?"]):
        return _other_branch(old.before("?"), is_always=changed[1] == "true")
    if words[0] in ("case", "default") and len(changed) < len(words):
        return f"Assert the outcome of {old.before(':')}."
    if changed == ["!", "(", *words, ")"] or (words[0] == "!" and changed == words[1:]):
        return f"Assert an outcome that depends on whether {old} is true."

    index = _only_difference(words, changed)
    if index is None:
        return None
    left, right, swapped = old.cut(0, index), old.cut(index + 1), {words[index], changed[index]}
    if swapped in _BOUNDARIES:
        return f"Test the boundary, where {left} equals {right}."
    if swapped <= _LOGICAL:
        return f"Test a case where only one of {left} and {right} is true."
    if words[index] == "??":
        return f"Test a case where {left} has a value, and one where it has none."
    if words[index] == "?.":
        return f"Test a case where {left} has no value."
    if swapped <= _COMPARING:
        return f"Assert the outcome where {old} is true, and where it is false."
    return None


def _other_branch(condition: _Code, *, is_always: bool) -> str:
    return f"Test a case where {condition} is {'false' if is_always else 'true'}, and assert the outcome."


def _for_a_value(old: _Code, new: _Code) -> str:
    words, changed = old.words, new.words
    if len(words) == 1 and words[0][-1] in "\"'`":
        return f"Assert the text {old}." if len(words[0].lstrip("$@")) > 2 else "Assert that this text is empty."
    if changed[-2:] in (["{", "}"], ["[", "]"]) and len(words) > len(changed):
        return f"Assert what {old} holds."
    if "??" in words and changed == old.before("??").words:
        return f"Test a case where {new} has no value."
    if "??" in words and words[-len(changed) - 1 :] == ["??", *changed]:
        return f"Test a case where {old.cut(0, -len(changed) - 1)} has a value."
    if words[: len(changed)] == changed and words[len(changed) :][:1] in (["."], ["?."]):
        return f"Test an input that {old.cut(len(changed))} changes, and assert the result."

    index = _only_difference(words, changed)
    swapped = set() if index is None else {words[index], changed[index]}
    if index and (swapped <= _ADDING or swapped <= _MULTIPLYING):
        neutral = 0 if swapped <= _ADDING else 1
        operand = old.cut(index + 1)
        is_a_number = len(operand.words) == 1 and operand.words[0][0].isdigit()
        return f"Assert the exact result of {old}{'' if is_a_number else f', where {operand} is not {neutral}'}."
    if swapped in ({"some", "every"}, {"Any", "All"}):
        return f"Test {old} with items of which only some match."
    if index and words[index - 1] in (".", "?."):
        one, other = _quoted(words[index]), _quoted(changed[index])
        return f"Test an input for which {one} and {other} differ, and assert the result."
    return f"Assert a result that differs between {old} and {new}."


def _only_difference(words: Sequence[str], changed: Sequence[str]) -> int | None:
    """The index of the one token that was swapped."""
    if len(words) != len(changed):
        return None
    differing = [index for index, word in enumerate(words) if word != changed[index]]
    return differing[0] if len(differing) == 1 else None


# Code that no test runs


def _for_uncovered_code(survivor: Result, owner: SliceResult, text: Text, neighbours: Sequence[Result]) -> str:
    mutant = survivor.mutant
    start = mutant.location.start
    bodies = [function.body for function in owner.functions.get(mutant.file, ())]
    body = next((body for body in reversed(bodies) if body.start <= start < body.end), None)
    earlier = [other.mutant.location.start for other in _of_its_declaration(survivor, neighbours) if other.coverage]
    reached = max((place for place in earlier if place < start and (not body or body.start <= place)), default=None)
    function = _function_of(survivor, owner)
    if not reached and (body or function != _UNNAMED):
        return f"Write a test that runs {function} as far as this code, and assert the result."

    end = text.offset(start)
    first = max(text.offset(body.start) if body else 0, end - _LOOK_BACK)
    first = text.offset(Position(text.position(first).line, 1))
    # A branch that holds a covered mutant has been taken.
    taken_up_to = len(text.cut(Span(first, max(first, text.offset(reached))))) if reached else 0
    branch = _branch_at_the_end_of(_Code.of(text.cut(Span(first, end))), taken_up_to)
    return f"Test a case {branch or 'that reaches this code'}, and assert the outcome."


def _branch_at_the_end_of(code: _Code, taken_up_to: int) -> str | None:
    """When the innermost branch runs that is still open at the end of the code."""
    words, depth, end = code.words, 0, len(code.words)
    for index in range(len(words) - 1, -2, -1):
        word = words[index] if index >= 0 else ";"
        if depth == 0 and word in _ENDS_A_STATEMENT and end > index:
            branch = _branch_of(code.cut(index + 1, end), taken_up_to)
            if branch:
                return branch
            end = -1  # the statements before this one are closed
        depth -= _DEPTH.get(word, 0)
        if depth < 0:
            depth, end = 0, index if word == "{" else end
    return None


def _branch_of(head: _Code, taken_up_to: int) -> str | None:
    """When the code runs that follows the start of a statement."""
    words = head.words
    if words[:2] == ["else", "if"]:
        return _branch_of(head.cut(1), taken_up_to)
    closing = next((index for index, word in head.outermost() if word == ")"), None)
    if words[:2] == ["if", "("]:
        is_open = closing and head.matches[closing].end() > taken_up_to
        return f"where {head.cut(2, closing)} is true" if is_open else None
    if not words or head.matches[0].start() < taken_up_to:
        return None
    if words[0] == "case":
        return f"for {head.before(':')}"
    return {"else": "that takes this `else`", "catch": "where the `try` before it throws"}.get(words[0])


# The nearest test


def _neighbours(survivor: Result, owner: SliceResult) -> list[Result]:
    """The mutants around a survivor: those of its declaration first, and then the nearest."""
    results = owner.by_file.get(survivor.mutant.file, ())
    index = bisect_left(results, survivor.order, key=lambda result: result.order)
    line = survivor.mutant.location.start.line

    def distance(other: Result) -> tuple[bool, int]:
        is_elsewhere = other.identity.declaration != survivor.identity.declaration
        return is_elsewhere, abs(other.mutant.location.start.line - line)

    return sorted(results[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS], key=distance)


def _of_its_declaration(survivor: Result, neighbours: Sequence[Result]) -> list[Result]:
    return [other for other in neighbours if other.identity.declaration == survivor.identity.declaration]


def _nearest_test(survivor: Result, owner: SliceResult, neighbours: Sequence[Result]) -> Test | None:
    """A test that runs the code, or else the code nearest to it.

    One that is named after the function comes first, and then one that kills a mutant in it.
    """
    tests = owner.tests
    covering = (result.coverage.tests for result in (survivor, *neighbours))
    keys = next(filter(None, covering), frozenset())
    candidates = [tests[key] for key in keys if key in tests]
    if not candidates:
        module = word_for_file(survivor.mutant.file).lower()
        candidates = [test for test in tests.values() if len(module) > 2 and module in _home_of(test)]
    killers = {key for other in _of_its_declaration(survivor, neighbours) for key in other.verdict.killed_by}
    wanted = _words_of(name_of(survivor, owner).partition("(")[0])

    def rank(test: Test) -> tuple[int, bool, str]:
        return -len(wanted & _words_of(test.name)), test.key not in killers, test.name

    return min(candidates, key=rank, default=None)


def _home_of(test: Test) -> str:
    """The name of a test's file, or else of its class."""
    home = PurePosixPath(test.file).name if test.file else test.name.partition("(")[0].rpartition(".")[0]
    return home.lower()


@lru_cache(maxsize=20_000)
def _words_of(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


def _function_of(survivor: Result, owner: SliceResult) -> str:
    name = name_of(survivor, owner)
    if not name or name.startswith("<"):
        return _UNNAMED
    if name != survivor.identity.declaration:
        return _quoted(name)
    words = words_of_name(name)
    return _quoted(f"new {words[-1]}" if "..ctor" in name else ".".join(words[-2:]) or name)


def _quoted(code: str) -> str:
    line = " ".join(code.replace("`", "'").split())
    return f"`{line if len(line) <= _LONGEST_CODE else f'{line[: _LONGEST_CODE - 3]}...'}`"


@lru_cache(maxsize=64)
def _text(source: str) -> Text:
    return Text(source)
