"""What the compiler knows of an expression."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mutaflow.syntax.tree import Syntax


class NodeFacts(NamedTuple):
    type: str = ""
    """As C# spells it anywhere: `int`, `global::System.Uri`. Empty for what has none of its own, such as `null`."""
    converted: str = ""
    """The type that its place takes it as."""
    conversion: str = ""
    """The operator that converts it, if a type declares that."""
    name: str = ""
    """The member that it names or calls: `System.Collections.Generic.List.Add`."""
    overload: str = ""
    quoted: str = ""
    """The source text that a call passes on through `[CallerArgumentExpression]`."""
    value: str = ""
    """Of a number, or the code of a character."""
    traits: Sequence[str] = ()
    """Its symbol's kind, and any of `const`, `required`, `takes-addresses`, `reference` and `as-enum`."""
    next_in_enum: str = ""
    """For a member of an enum, the next one with another value."""

    @property
    def meaning(self) -> tuple[str, ...]:
        """Equal for two spellings of an expression that do the same with their operands."""
        return self.type, self.converted, self.conversion, self.overload, self.quoted


Facts = Mapping[Syntax, NodeFacts]
"""Of each expression and constructor initialiser."""
