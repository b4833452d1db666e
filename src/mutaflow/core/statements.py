"""A file as nested statements, read from its text alone.

The gate works from reports, and must not start a parser. So this reads any language with braces by
rule of thumb. A misread file gives other marks than a parser would, but the same ones each time.
Baselines hold hashes of what is read here, so these rules are part of their format.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

_QUOTED = r'"(?:\\.|[^"\\\n])*"'
_TOKEN = re.compile(
    rf"""(?:\s+ | //[^\n]* | /\*.*?(?:\*/|\Z) | \ufeff
        | \#(?:\ |(?:if|else|elif|endif|region|endregion|pragma|nullable|define)\b)[^\n]*
    )*+
    ( [^\W\d][\w$]*
    | \d\w*(?:\.\d\w*)?
    | [(){{}}\[\];,]
    | \$*\"\"\".*?\"\"\"+
    | (?:\$?@|@\$)"(?:""|[^"])*+"
    | \$"(?:\\.|\{{\{{|\{{(?:{_QUOTED}|[^}}"\n])*+\}}|[^"\\\n])*+"
    | {_QUOTED}
    | '(?:\\.|[^'\\\n])*'
    | `(?:\\.|\$\{{(?:`[^`]*`|[^}}`])*+\}}|[^`\\])*+`
    | (?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?]\ )|(?<=return\ )|(?<==>\ )|(?<=\ \ )|(?<=\t)|\A)
      /(?![\ >])(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n])++/[a-z]*
    | [$\#][\w$]*
    | \.\.\. | => | \?\.(?!\d) | [=!]==? | \+\+ | -- | (?:&&|\|\||\?\?|[-+*/%&|^<>])=? | \S
    | \Z )""",
    re.VERBOSE | re.DOTALL,
)
"""Layout and comments, and then a name, a number, a string, a regular expression or a sign."""
_HOLE = re.compile(r"\{[^{}]*\}")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

_VALUES = frozenset({"true", "false", "null", "undefined", "this"})
_KEYWORDS = _VALUES | frozenset(
    re.findall(
        r"\w+",
        """async await break case catch class const continue default delete do else export finally
        for foreach function if import in instanceof is let lock new private protected public return
        static switch throw try typeof using var void while yield""",
    )
)
_CONTAINERS = frozenset({"class", "namespace", "struct", "interface", "record", "enum"})
_GUARDS = frozenset({"if", "else", "for", "foreach", "while", "using", "lock"})
_CONTINUATIONS = frozenset({"where", "extends", "implements", "from", "as", "is", "instanceof"})
_USES = frozenset({"return", "await", "throw", "yield", "else", "case", "+=", "-=", "*=", "/=", "++", "--"})
_BEFORE_AN_OBJECT = frozenset({"=", "(", ",", ":", "[", "?", "return"})
DOTS = frozenset({".", "?."})


def tokens_of(code: str) -> list[str]:
    return [token for token in _TOKEN.findall(code) if token]


@lru_cache(maxsize=1 << 16)
def is_name(token: str) -> bool:
    starts_like_one = token[:1].isalpha() or token[:1] in ("_", "$", "#")
    return starts_like_one and token[-1] != '"' and token not in _KEYWORDS


@lru_cache(maxsize=1 << 16)
def is_literal(token: str) -> bool:
    """Whether it is a number, a string or a regular expression."""
    is_pattern = len(token) > 2 and token[0] == "/"
    return token[:1].isdigit() or is_pattern or (len(token) > 1 and token[-1] in "\"'`")


def without_holes(literal: str) -> str:
    """A string without the code that is interpolated into it, and in double quotes."""
    return (_HOLE.sub("{}", literal) if literal[0] in "`$@" else literal).replace("'", '"')


class Statement:
    """A statement, a member of a type or a property of an object. Braces hold its children."""

    __slots__ = ("children", "end", "is_property", "number", "own", "parent", "unit")

    def __init__(self, parent: Statement | None, *, is_property: bool = False) -> None:
        self.parent = parent
        self.is_property = is_property
        self.children: list[Statement] = []
        self.own: list[int] = []
        """The indexes of its tokens, without those of its children."""
        self.end = 0
        """The index after its last token."""
        self.number = len(parent.children) if parent else 0
        self.unit = self
        """The member or top-level statement that holds it."""

    def sibling(self, step: int) -> Statement | None:
        siblings, number = self.parent.children if self.parent else [], self.number + step
        return siblings[number] if 0 <= number < len(siblings) else None


class Statements:
    """The tokens and statements of one file."""

    def __init__(self, source: str) -> None:
        self.source = _ASTRAL.sub("__", source)
        """The text with one character for each UTF-16 unit, in which engines count."""
        matches = [match for match in _TOKEN.finditer(self.source) if match[1]]
        self.tokens: list[str] = [match[1] for match in matches]
        self.starts = [match.start(1) for match in matches]
        self.top = Statement(None)
        self.all: list[Statement] = []
        self.holders: list[Statement] = []
        """For each token, the statement whose own it is."""
        self._read()
        self.units = list(self._find_units())

    def index_at(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset) - 1)

    def head(self, statement: Statement) -> list[str]:
        """Its tokens before any parameters or value. They hold the name that it declares."""
        head = []
        for index in statement.own:
            if self.tokens[index] in ("(", "=", "=>", "{", ":"):
                break
            head.append(self.tokens[index])
        return head

    def name_of(self, unit: Statement) -> str:
        head = self.head(unit)
        if head[-1:] == [">"] and "<" in head:  # its type parameters
            head = head[: len(head) - head[::-1].index("<")]
        return next((token for token in reversed(head) if is_name(token)), "")

    @cached_property
    def callers(self) -> dict[str, list[str]]:
        """For each name, the name of the unit around each call of it.

        One of this file's own units is also called where it is only named, as a callback is.
        """
        names = {unit: self.name_of(unit) for unit in self.units}
        own, tokens, callers = set(names.values()), self.tokens, defaultdict(list)
        for index, (token, following) in enumerate(pairwise(tokens)):
            if following == "(" or (token in own and (tokens[index - 1] not in DOTS or tokens[index - 2] == "this")):
                caller = names.get(self.holders[index].unit)
                if caller and caller != token:
                    callers[token].append(caller)
        return dict(callers)

    @cached_property
    def declarations(self) -> dict[str, list[Statement]]:
        """For each name, the statements that may declare it or give it a value."""
        declarations = defaultdict(list)
        for statement in self.all:
            own = [self.tokens[index] for index in statement.own]
            given_a_value = (name for name, sign in pairwise(own) if sign == "=")
            for name in {self.declared_by(statement), *given_a_value}:
                declarations[name].append(statement)
        return dict(declarations)

    def declared_by(self, statement: Statement) -> str:
        """The name of the function or variable that it declares, if it does."""
        head = self.head(statement)
        has_a_type_or_keyword = len(head) > 1 and DOTS.isdisjoint(head[-2:]) and _USES.isdisjoint(head)
        is_a_member = statement is statement.unit or statement.is_property
        return self.name_of(statement) if is_a_member or has_a_type_or_keyword else ""

    def tokens_in(self, statement: Statement) -> list[str]:
        return self.tokens[statement.own[0] : statement.end]

    def _read(self) -> None:
        tokens = self.tokens
        outer: list[tuple[Statement, int, bool]] = []
        parent, depth, is_object = self.top, 0, False
        current: Statement | None = None
        for index, token in enumerate(tokens):
            if token == "}" and outer:
                current, depth, is_object = outer.pop()
                parent = current.parent or self.top
            elif current is None or (not depth and self._begins_another(current, index)):
                current = Statement(parent, is_property=is_object)
                parent.children.append(current)
                self.all.append(current)
            current.own.append(index)
            current.end = index + 1
            self.holders.append(current)

            if token in ("(", "["):
                depth += 1
            elif token in (")", "]"):
                depth = max(0, depth - 1)
            elif token == "{":
                outer.append((current, depth, is_object))
                is_object = tokens[index - 1] in _BEFORE_AN_OBJECT
                parent, current, depth = current, None, 0
            elif not depth and (token == ";" or (token == "," and is_object)):
                current = None

    def _begins_another(self, current: Statement, index: int) -> bool:
        """Whether a statement has ended before this token, although it had no semicolon."""
        token, last = self.tokens[index], self.tokens[index - 1]
        if not (token in _KEYWORDS or is_name(token)) or token in _CONTINUATIONS:
            return last == "}" and token in ("[", "@")
        if last == "}":
            return True
        if self.source.find("\n", self.starts[index - 1] + len(last), self.starts[index]) < 0:
            return False
        if last == ")":
            return self.tokens[current.own[0]] not in _GUARDS or self._has_its_body(current)
        return last in ("]", "++", "--") or last in _VALUES or is_name(last) or is_literal(last)

    def _has_its_body(self, guard: Statement) -> bool:
        depth = 0
        for index in guard.own[:-1]:
            depth += (self.tokens[index] == "(") - (self.tokens[index] == ")")
            if not depth and self.tokens[index] == ")":
                return True
        return False

    def _find_units(self) -> Iterator[Statement]:
        containers = {self.top}
        for statement in self.all:
            if statement.parent not in containers:
                statement.unit = (statement.parent or statement).unit
            elif statement.children and _declares_a_container(self.head(statement)):
                containers.add(statement)
            else:
                yield statement


def _declares_a_container(head: Sequence[str]) -> bool:
    """`record` and `namespace` are names too, so the word must not be the last."""
    return not _CONTAINERS.isdisjoint(head[:-1]) or head[-1:] == ["class"]
