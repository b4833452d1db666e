"""What a JavaScript outline records of a declaration. A reference is `name`, or `name.member`."""

from enum import StrEnum, auto

WHOLE = "*"
"""In place of an export's name: the module as one object."""


class Fact(StrEnum):
    BINDS = auto()
    """Names that it adds to its parent's scope."""
    EXPORTS = auto()
    TAKES = auto()
    """A specifier, then the export that it stands for."""
    PASSES_ON = auto()
    """The specifiers of a module's `export *`."""
    LOADS = auto()
    """The specifiers that a module imports, in order."""
    REQUIRES = auto()
    """Specifiers of modules that it loads while it runs, and may use any part of."""
    NAMES_FILES = auto()
    """Strings that may be a script's path."""
    USED_BY_PARENT = auto()
    """A class member, or code that has an effect when its module or suite is loaded."""
    HOISTED = auto()
    """Mocks a module, for its whole file."""
    ACTS = auto()
    """A module that does something of its own when it is loaded."""
    SETS_UP = auto()
    """A module with hooks outside any suite."""
    MUTABLE = auto()
    """A variable whose value a call on it may change."""
    SUITE = auto()
    """The known pieces of its title. Anything may stand between two of them."""
    TEST = auto()
    """Likewise."""
    MENTIONS = auto()
    ASSIGNS = auto()
    CALLS_ON = auto()
    RENEWS = auto()
    """Variables that it assigns before each test, so that no test sees another's changes."""
    REFLECTS_ALL = auto()
