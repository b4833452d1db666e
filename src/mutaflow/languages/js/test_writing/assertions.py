"""Whether a JavaScript test asserts anything that the code under test could make false."""

from collections.abc import Mapping

from mutaflow.improve.candidates import Fault, Reason
from mutaflow.languages.js.syntax.names import CALLS, MEMBERS, dotted, key_of, spelt
from mutaflow.syntax.tree import Syntax

_EXPECTING = ("expect", "expect.soft", "expect.poll", "chai.expect")
_NO_CHECK = ("expect", "expectTypeOf", "assertType")


def fault_of(test: Syntax, origins: Mapping[str, str]) -> Fault | None:
    if any(_asserts(each, origins) for each in test.walk()):
        return None
    return Fault(Reason.ASSERTS_NOTHING, "it has no assertion whose outcome depends on the code")


def _asserts(node: Syntax, origins: Mapping[str, str]) -> bool:
    if node.kind in MEMBERS:
        is_continued = node.parent.kind in MEMBERS
        return key_of(node, "property") == "should" and is_continued and not _is_constant(node["object"])
    if node.kind not in CALLS:
        return False
    name, given = dotted(node["callee"]), node.each("arguments")
    if name in _EXPECTING:
        return _is_matched(node) and _tells([*given[:1], *_matcher(node).each("arguments")[:1]], given[:1])
    head = name.partition(".")[0]
    module = origins.get(head, "").partition("#")[0].removeprefix("node:")
    is_named_so = head.startswith(("assert", "expect")) and head not in _NO_CHECK
    is_an_assertion = is_named_so or ".assert." in name or module in ("assert", "assert/strict")
    return is_an_assertion and (name.endswith(".fail") or _tells(given, given))


def _is_matched(expectation: Syntax) -> bool:
    """Jest's and Vitest's matchers do nothing until they are called. Some of Chai's are properties."""
    last = _matcher(expectation)
    is_chai = key_of(expectation.parent, "property") == "to"
    return last is not expectation and (last.kind in CALLS or is_chai)


def _matcher(node: Syntax) -> Syntax:
    while node.role in ("object", "callee"):
        node = node.parent
    return node


def _tells(compared: list[Syntax], subjects: list[Syntax]) -> bool:
    with_itself = len(compared) > 1 and spelt(compared[0]) == spelt(compared[1])
    return not with_itself and not all(map(_is_constant, subjects))


def _is_constant(node: Syntax) -> bool:
    names = (each for each in node.walk() if each.kind in ("Identifier", "ThisExpression") and each.role != "key")
    return all(each.value in ("undefined", "NaN", "Infinity") for each in names)
