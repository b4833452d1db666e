"""The mutants that both engines make. A dialect adds its engine's own."""

from mutaflow.extras.llm_mutants.code import Code, Kind, shapes
from mutaflow.extras.llm_mutants.dialects import Vocabulary

BOOLEANS = ("true", "false")
_UNDONE = ("!x", "~x")


def is_common(vocabulary: Vocabulary, holder: Code, old: Code, new: Code) -> bool:
    labels = old.label, new.label
    if old.kind is Kind.OPERATOR and old.label in _UNDONE and old.parts[0].shape == new.shape:
        return True
    if is_nothing(new) and (old.syntax.kind.endswith(("Block", "BlockStatement")) or _is_alone(old, holder)):
        return True
    if new.kind is Kind.STRING and new.label == '"':
        return old.label.startswith('"') or old.syntax.kind in ("TemplateLiteral", "InterpolatedStringExpression")
    if old.kind is not new.kind or shapes(old.parts) != shapes(new.parts):
        return False
    if old.kind is Kind.PROPERTY:
        return labels in vocabulary.method_swaps and _is_called(holder)
    return labels in vocabulary.operator_swaps if old.kind is Kind.OPERATOR else set(labels) == set(BOOLEANS)


def is_nothing(statement: Code) -> bool:
    return not statement.parts and (statement.kind is Kind.SCOPE or statement.syntax.kind == "EmptyStatement")


def is_test_of(holder: Code, code: Code, *kinds: str) -> bool:
    return holder.syntax.kind in kinds and code is holder.parts[0]


def _is_alone(statement: Code, holder: Code) -> bool:
    return statement.is_statement and holder.syntax.kind in ("Block", "BlockStatement") and len(holder.parts) == 1


def _is_called(member: Code) -> bool:
    call = member.syntax.parent
    return call.kind.endswith(("CallExpression", "InvocationExpression")) and call.children[0] is member.syntax
