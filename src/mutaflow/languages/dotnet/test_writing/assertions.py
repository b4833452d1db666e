"""Whether a C# test asserts anything that the code under test could make false."""

from mutaflow.improve.candidates import Fault, Reason
from mutaflow.languages.dotnet.syntax.names import SIMPLE_NAMES, arguments, attributes, identifier, spelt
from mutaflow.languages.dotnet.test_writing.reading import chain
from mutaflow.syntax.tree import Syntax

_OF_A_HELPER = ("Assert", "Verify", "Expect")
_OF_A_SUBJECT = ("Should", "Verify", "Received", "DidNotReceive", "MustHaveHappened", "MustNotHaveHappened")
_NO_CHECK = ("Pass", "Ignore", "Inconclusive", "Skip", "Warn", "Multiple", "EnterMultipleScope")
_CONSTRAINTS = ("Is", "Has", "Does")


def fault_of(method: Syntax) -> Fault | None:
    nodes = list(method.walk())
    expects_result = any(each.kind == "NameEquals" and spelt(each) == "ExpectedResult=" for each in nodes)
    if expects_result or "ExpectedException" in attributes(method):
        return None
    if any(_asserts(each) for each in nodes if each.kind == "InvocationExpression"):
        return None
    return Fault(Reason.ASSERTS_NOTHING, "it has no assertion whose outcome depends on the code")


def _asserts(call: Syntax) -> bool:
    callee, given = call.children[0], arguments(call)
    *owners, name = chain(callee)
    if owners and owners[-1].endswith("Assert"):
        if name == "Fail":
            return True
        return name not in _NO_CHECK and not all(map(_is_constant, given)) and not _compares_with_itself(given)
    if owners and name.startswith(_OF_A_SUBJECT):
        return not _is_constant(callee.children[0])
    return name.startswith(_OF_A_HELPER) and not all(map(_is_constant, given))


def _compares_with_itself(given: list[Syntax]) -> bool:
    return len(given) == 2 and spelt(given[1]) in (spelt(given[0]), f"Is.EqualTo({spelt(given[0])})")


def _is_constant(node: Syntax) -> bool:
    """Literals, and NUnit's constraints on them."""
    names = (each for each in node.walk() if each.kind in SIMPLE_NAMES)
    heads = (each for each in names if each.parent.kind != "SimpleMemberAccessExpression" or _is_first(each))
    return all(identifier(each) in _CONSTRAINTS for each in heads)


def _is_first(node: Syntax) -> bool:
    return node.parent.children[0] is node
