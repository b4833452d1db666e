"""Splits a module into declarations, suites and tests. What is left over belongs to the module or suite itself."""

from collections import Counter
from collections.abc import Sequence

from mutaflow.languages.js.syntax import imports, suites, vocabulary
from mutaflow.languages.js.syntax.bodies import bodies
from mutaflow.languages.js.syntax.directives import directives
from mutaflow.languages.js.syntax.facts import Fact
from mutaflow.languages.js.syntax.mentions import note_mentions
from mutaflow.languages.js.syntax.names import dotted, spelt
from mutaflow.languages.js.syntax.scopes import Scopes
from mutaflow.languages.js.syntax.values import declared
from mutaflow.syntax.hashing import Hasher
from mutaflow.syntax.outline import FILE, Draft, Outline, finish, opaque, share_out
from mutaflow.syntax.tree import Parsed, Syntax
from mutaflow.system.files import digest


def outline(parsed: Parsed) -> Outline:
    if parsed.error:
        return opaque(parsed.text, parsed.error)
    splitter = _Splitter(parsed.root)
    drafts = splitter.drafts
    share_out(drafts, splitter.unowned)
    scopes = Scopes(splitter.declaring)
    for draft in drafts:
        note_mentions(draft, scopes)
    found = directives(parsed)
    # The language reads every line ending in a template as \n.
    spellings = [token.value.replace("\r\n", "\n") for token in parsed.tokens]
    hasher = Hasher(parsed, spellings, found, _trailing_commas(spellings))
    strings = (node.value for node in parsed.root.walk() if node.kind in ("StringLiteral", "TemplateElement"))
    return finish(parsed, hasher, drafts, strings, bodies(drafts, found))


def _trailing_commas(words: Sequence[str]) -> set[int]:
    """Formatters add and drop them. In `[,]` and `[a,,]` the last one makes a hole."""
    return {
        index
        for index in range(1, len(words) - 1)
        if words[index] == "," and words[index + 1] in (")", "]", "}") and words[index - 1] not in (",", "[")
    }


class _Splitter:
    def __init__(self, root: Syntax) -> None:
        self._module = Draft(FILE, [root], None)
        self.drafts = [self._module]
        self.unowned: list[Syntax] = []
        self.declaring: set[Syntax] = set()
        self._hooks: Counter[Draft] = Counter()
        if self._split(root.each("body"), self._module, ""):
            self._module.note(Fact.ACTS)
        if self._hooks[self._module]:
            self._module.note(Fact.SETS_UP)

    def _split(self, statements: Sequence[Syntax], scope: Draft, prefix: str) -> int:
        """Returns how many of the statements have an effect."""
        effects, earlier = 0, set[str]()
        for statement in statements:
            if scope is self._module and (names := imports.listed(statement, scope)) is not None:
                self.drafts += names
                self.unowned.append(statement)
            elif suites.holds_tests(statement):
                effects += self._tests(statement, scope, prefix)
            elif found := declared(statement, scope, prefix):
                self.declaring.add(statement)
                self.unowned += found.unowned
                for draft, reads in found.drafts.items():
                    self.drafts.append(draft)
                    if reads is not None:  # its value depends on what ran before it
                        draft.salt += [str(effects), *sorted(reads & earlier)]
                    earlier.update(draft.facts.get(Fact.BINDS, ()))
                    if draft.parent is scope and Fact.USED_BY_PARENT in draft.facts:
                        effects += 1
                        scope.salt.append(f"{effects} {draft.name}")
            elif statement.kind != "EmptyStatement":
                effects += 1
                self._hooks[scope] += dotted(suites.call_of(statement)["callee"]) in vocabulary.HOOKS
        return effects

    def _tests(self, statement: Syntax, scope: Draft, prefix: str) -> bool:
        """A suite, a test, or a loop or branch around some. Tells whether it has an effect on its siblings."""
        call = suites.call_of(statement)
        role = suites.role_of(call)
        inner = [] if role is Fact.TEST else suites.inner_statements(statement)
        label = _label(call) if role else f"<{digest(''.join(_header(statement, inner)))[:6]}>"
        draft = Draft(prefix + label, [statement], scope)
        self.drafts.append(draft)
        if role:
            draft.note(role, *suites.title(call))
        # A suite's body runs before every test of its file. Only its hooks are its own.
        acts = self._split(inner, draft, f"{draft.name} > ") > (self._hooks[draft] if role else 0)
        if acts:
            draft.note(Fact.USED_BY_PARENT)
        return acts


def _label(call: Syntax) -> str:
    title = suites.title(call)
    return f'"{title[0]}"' if len(title) == 1 else spelt(call["arguments"])


def _header(statement: Syntax, inner: Sequence[Syntax]) -> list[str]:
    """What tells a loop from its siblings, whatever rows it runs over."""
    rows = [node for node in statement.walk(inner) if node.kind == "ArrayExpression"]
    return [node.value or node.kind for node in statement.walk({*inner, *rows})]
