"""A source file as normalised code: the functions in it, and the names that each of them sees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from mutaflow.extras.llm_mutants.code import SCOPES, Code, Kind, code_of
from mutaflow.extras.protocol import LlmLanguage
from mutaflow.model.text import Span, Text
from mutaflow.syntax.tree import Syntax

_MOST_NODES = 1500
"""The size above which a function, such as a module's wrapper, is sent as the functions in it."""
_NAMING = (Kind.TITLE, Kind.BINDING, Kind.PROPERTY)


class SourceFile:
    """One of the user's files, as a tree of `Code`."""

    def __init__(self, path: str, text: Text, root: Syntax, language: LlmLanguage) -> None:
        self.path = path
        self.text = text
        self.language = language
        self.code = code_of(root, partial(language.read, text))
        self.parents = {part: parent for parent in self.code.walk() for part in parent.parts}
        self.functions = {code: Function(self, code) for code in self.code.all(Kind.FUNCTION)}

    @cached_property
    def units(self) -> list["Function"]:
        """The functions that a model is asked about, one a call. None lies in another."""
        units = []
        waiting = _functions_directly_in(self.code)[::-1]
        while waiting:
            code = waiting.pop()
            if code.size > _MOST_NODES and (inner := _functions_directly_in(code)):
                waiting += inner[::-1]
            else:
                units.append(self.functions[code])
        return units

    def ancestors(self, code: Code) -> Iterator[Code]:
        """The nodes around one, from its parent up to the file."""
        while code in self.parents:
            code = self.parents[code]
            yield code

    def functions_around(self, code: Code) -> list[Code]:
        """The functions that hold a node, innermost first."""
        return [ancestor for ancestor in self.ancestors(code) if ancestor.kind is Kind.FUNCTION]

    def mutated(self, old: Code, new: Code, top: Code | None = None) -> Code:
        """A copy of `top`, or of the whole file, with `new` in the place of `old`."""
        while old is not (top or self.code):
            parent = self.parents[old]
            old, new = parent, parent.with_part(old, new)
        return new


@dataclass(frozen=True, eq=False)
class Function:
    """A function, method or property of a source file."""

    file: SourceFile
    code: Code

    @property
    def fingerprint(self) -> str:
        """The key under which a model's answer about it is stored."""
        return self.code.shape

    def other_fingerprints(self) -> Iterator[str]:
        """The fingerprints that it has under other versions of the parser."""
        for read in self.file.language.OTHER_READINGS:
            yield code_of(self.code.syntax, partial(read, self.file.text)).shape

    @property
    def name(self) -> str:
        """Its own name, or that of the variable or property that holds it. It may have none."""
        candidates = list(self.code.parts[:1])
        parent = self.file.parents[self.code]
        if parent.kind in (Kind.DECLARATION, Kind.OTHER):
            candidates += parent.parts[:1]
        return next((code.label for code in candidates if code.kind in _NAMING), "")

    @property
    def place(self) -> str:
        """Its file, line and name, for people."""
        line = self.file.text.position(self.code.syntax.start).line
        return f"{self.file.path}:{line} {self.name}".rstrip()

    @cached_property
    def shapes(self) -> frozenset[str]:
        """The shapes of all its nodes."""
        return frozenset(code.shape for code in self.code.walk())


def _functions_directly_in(outer: Code) -> list[Code]:
    nodes = outer.walk(Kind.FUNCTION)
    return [code for code in nodes if code.kind is Kind.FUNCTION and code is not outer]


def without_comments(text: Text, node: Syntax) -> str:
    """A node's tokens in their layout. Preprocessor lines and inactive code are left out too."""
    spans = sorted(token.span for inner in node.walk() for token in inner.tokens)
    pieces = [text.cut(span) for span in spans[:1]]
    for before, after in pairwise(spans):
        gap = text.cut(Span(before.end, after.start))
        pieces += [_white_space_for(gap), text.cut(after)]
    return "".join(pieces).replace("\r\n", "\n")


def _white_space_for(gap: str) -> str:
    """What stands for the gap between two tokens: nothing, a space, or a new line's indentation."""
    # The dot stands for the next token, so that a gap that ends in a line break has a last line.
    *lines_above, last_line = f"{gap}.".splitlines()
    if not lines_above:
        return " " if gap else ""
    indentation = len(last_line) - len(last_line.lstrip(" \t"))
    return "\n" + last_line[:indentation]


# Scopes


def declared_in(scope: Code) -> Iterator[Code]:
    """The names that are declared in a node, and not in a scope inside it."""
    for code in scope.walk(*SCOPES):
        if code.kind is Kind.BINDING:
            yield code
        elif code.kind in SCOPES and code is not scope:
            yield from (part for part in code.parts if part.kind is Kind.TITLE)


def free_names(root: Code) -> set[str]:
    """The names that a node uses and does not declare."""
    free = set()
    waiting: list[tuple[Code, frozenset[str]]] = [(root, frozenset())]
    while waiting:
        code, bound = waiting.pop()
        if code is root or code.kind in SCOPES:
            bound |= {name.label for name in declared_in(code)}
        if code.kind is Kind.NAME and code.label not in bound:
            free.add(code.label)
        waiting += [(part, bound) for part in code.parts]
    return free


def names_in_scope(function: Function, site: Code) -> set[str]:
    """The names that a replacement for `site` may use.

    Those are what the scopes around it have declared by then, what the function already takes
    from outside, and the language's safe globals.
    """
    file = function.file
    scopes = [ancestor for ancestor in file.ancestors(site) if ancestor.kind in SCOPES]
    declared = [name for scope in scopes for name in declared_in(scope)]
    known = {name.label for name in declared}
    known |= free_names(function.code) | file.language.FILTER_LISTS.safe_globals
    not_yet_set = {name.label for name in declared if _is_not_yet_set(function, name, site)}
    return (known - not_yet_set) | free_names(site)


def declares_a_name(site: Code) -> bool:
    """Whether it is a statement that declares a name, which the code after it may need."""
    if not site.is_statement or site.kind is Kind.SCOPE:
        return False
    return site.kind is Kind.FUNCTION or any(declared_in(site))


def _is_not_yet_set(function: Function, name: Code, site: Code) -> bool:
    """Whether a local gets its value only after `site`. To read it would throw, like a kill."""
    own = function.code.syntax
    if name.kind is Kind.TITLE or not own.start <= name.syntax.start < own.end:
        return False
    ancestors = function.file.ancestors(name)
    owner = next(code for code in ancestors if code.kind in (*SCOPES, Kind.DECLARATION))
    setter = owner if owner.kind is Kind.DECLARATION else name
    return setter.syntax.end > site.syntax.start
