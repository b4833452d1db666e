"""What a C# outline records of a declaration. A reference is `name`, `Owner.name`, or `.name` on any value."""

from enum import StrEnum, auto


class Fact(StrEnum):
    TYPE = auto()
    """The simple name of a type or an alias, then its name in a test's: `Namespace.Outer.Inner`."""
    BASES = auto()
    MEMBER = auto()
    """A member's simple names."""
    ON_VALUES = auto()
    """Reached by `.name` on any value: an instance method outside the shell, or an extension."""
    EXTENSION = auto()
    SHELL = auto()
    """May run, or be read, without being named. Whoever mentions its type uses it."""
    PUBLIC = auto()
    """May implement an interface from outside."""
    DISPATCHED = auto()
    """An interface's method."""
    STATE = auto()
    """A static field, property or event. The value is `mutable` if a call on it may change it."""
    SINGLETON = auto()
    """A static that cannot be set, and holds an instance of the type that declares it."""
    FIELDS = auto()
    """The names of an instance's fields, properties, events and primary constructor's parameters."""
    MUTABLE_FIELDS = auto()
    """Those of them that a call may change."""
    CONSTRUCTS = auto()
    """An instance's constructor that holds no function, which could run later."""
    TEST = auto()
    """A test method, with the strings in its attributes: one may be its display name."""
    ATTRIBUTED = auto()
    """A method with an attribute that we do not know, which may make it a test."""
    AMBIENT = auto()
    GLOBAL = auto()
    """Applies to every file."""
    STATIC_USINGS = auto()
    MENTIONS = auto()
    MENTIONS_ON = auto()
    """`Type.name`, for a member of a value whose declared type is known."""
    MENTIONS_THROUGH = auto()
    """`A.B.name`, where `A` is no variable of the file, and so may be a type."""
    ASSIGNS = auto()
    CALLS_ON = auto()
    HANDS_ON = auto()
    """Members that it may change by another name: `a`, or `a.b` if it takes only that from them."""
    REFLECTS_NAMES = auto()
    REFLECTS_TYPES = auto()
    REFLECTS_ALL = auto()
