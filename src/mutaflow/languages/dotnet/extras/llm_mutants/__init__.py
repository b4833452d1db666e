"""C#, for the LLM tier. It sees syntax only: the compiler has its say later, when carriers are placed."""

from mutaflow.extras.llm_mutants.built_ins import BOOLEANS, is_common, is_nothing, is_test_of
from mutaflow.extras.llm_mutants.code import Code, Kind, shapes
from mutaflow.languages.dotnet.extras.llm_mutants.reading import read
from mutaflow.languages.dotnet.extras.llm_mutants.vocabulary import VOCABULARY

__all__ = ["NAME", "VOCABULARY", "is_built_in", "module_of", "read", "surroundings"]

NAME = "C#"
_REMOVED = ("BreakStatement", "ContinueStatement", "ThrowStatement", "YieldBreakStatement", "YieldReturnStatement")


def surroundings(file: Code) -> tuple[str, str]:
    return "class _ { async void _() { ", " } }"


def module_of(declaration: Code) -> str | None:
    """A `using` alias is followed by what it mentions, like any declaration."""
    return None


def is_built_in(holder: Code, old: Code, new: Code) -> bool:
    """As of Stryker.NET 5.1, at its level Standard."""
    if is_common(VOCABULARY, holder, old, new):
        return True
    if old.is_statement:
        is_a_call = old.syntax.kind == "ExpressionStatement" and old.parts[0].kind is Kind.CALL
        return is_nothing(new) and (is_a_call or old.syntax.kind in _REMOVED)
    if (old.kind, old.label) == (Kind.OPERATOR, "??"):
        return new.shape in shapes(old.parts) or (new.label == "??" and shapes(new.parts) == shapes(old.parts[::-1]))
    if new.kind is Kind.CONSTANT:
        return new.label in BOOLEANS and is_test_of(holder, old, "ConditionalExpression")
    is_negated = new.label == "!x" and new.parts[0].shape == old.shape
    return is_negated and is_test_of(holder, old, "IfStatement", "WhileStatement")
