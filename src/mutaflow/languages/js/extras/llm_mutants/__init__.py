"""JavaScript and TypeScript, for the LLM tier."""

from mutaflow.extras.llm_mutants.built_ins import BOOLEANS, is_common, is_test_of
from mutaflow.extras.llm_mutants.code import Code, Kind, shapes
from mutaflow.languages.js.extras.llm_mutants.reading import read
from mutaflow.languages.js.extras.llm_mutants.vocabulary import DROPPED_CALLS, VOCABULARY

__all__ = ["NAME", "VOCABULARY", "is_built_in", "module_of", "read", "surroundings"]

NAME = "JavaScript or TypeScript"
_CONDITIONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||")
_NEVER_FORCED = (("||", "true"), ("&&", "false"))


def surroundings(file: Code) -> tuple[str, str]:
    """Babel refuses a private name that no class declares."""
    names = sorted({each.label for each in file.walk() if each.syntax.kind == "PrivateName"})
    return f"class _ extends Object {{ {''.join(f'{name}; ' for name in names)}async *_() {{ for (;;) ", " } }"


def module_of(declaration: Code) -> str | None:
    sources = (each for each in declaration.parts if each.syntax.role in ("source", "moduleReference"))
    source = next(sources, None) or _required(declaration.parts[-1])
    names = source.labels(Kind.STRING) if source else []
    return names[0][1:].removeprefix("node:").partition("/")[0] if names else None


def is_built_in(holder: Code, old: Code, new: Code) -> bool:
    """As of StrykerJS 9.6.1 and 10.1.1."""
    if is_common(VOCABULARY, holder, old, new):
        return True
    if new.kind is Kind.CONSTANT and new.label in BOOLEANS:
        return _is_forced(holder, old, new.label)
    if old.kind is Kind.CALL and old.parts[0].kind is Kind.MEMBER and old.parts[0].parts[0].shape == new.shape:
        return old.parts[0].last_name in DROPPED_CALLS
    if old.kind is new.kind is Kind.LIST:
        return old.is_expression and old.syntax.kind == new.syntax.kind and not new.parts
    return (old.kind, old.label, new.label) == (new.kind, "?.", "") and shapes(old.parts) == shapes(new.parts)


def _is_forced(holder: Code, old: Code, value: str) -> bool:
    if old.syntax.role == "test" and holder.syntax.kind.startswith(("For", "While", "DoWhile")):
        return value == "false"
    is_a_condition = old.kind is Kind.OPERATOR and old.label in _CONDITIONS
    return is_test_of(holder, old, "IfStatement") or (is_a_condition and (holder.label, value) not in _NEVER_FORCED)


def _required(value: Code) -> Code | None:
    """The arguments of `require("a")` or `require("a").b`."""
    while value.kind is Kind.MEMBER:
        value = value.parts[0]
    is_one = value.kind is Kind.CALL and (value.parts[0].kind, value.parts[0].label) == (Kind.NAME, "require")
    return value.parts[-1] if is_one and [each.kind for each in value.parts[-1].parts] == [Kind.STRING] else None
