"""What pipeline.yaml says, once it is checked.

Paths and globs are relative to its folder, and have forward slashes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


class Explained(str):
    """An entry of a list, with the comment that stands beside it as its reason."""

    reason = ""

    @staticmethod
    def by(entry: str, reason: str) -> "Explained":
        explained = Explained(entry)
        explained.reason = reason
        return explained


@dataclass(frozen=True)
class Shim:
    """A person's decision to test an xunit.v3 suite through a generated xunit 2 project."""

    exclude: tuple[str, ...] = ()
    """The test files that the shim leaves out."""


@dataclass(frozen=True)
class Target:
    """One thing to mutate: an engine, a project and its tests."""

    name: str
    engine: str
    project: str
    tests: tuple[str, ...] = ()
    mutate: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    """The files that the build or the tests read, and that we cannot see them read."""
    slices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    stryker: Mapping[str, object] = field(default_factory=dict)
    runner: str = "auto"
    """Which runners may be used. `stock` gives every run of the tests a new process."""
    max_silence: float = 900.0
    """The seconds without a sign of life after which an engine counts as hung."""
    shim: Shim | None = None
    ignore_calls: tuple[str, ...] = ()
    """The names of calls whose mutants are Ignored, such as `logger.info`."""

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Slice:
    """A named part of a target's files. `core.scope` says which file belongs to which."""

    name: str
    target: Target
    patterns: tuple[str, ...] = ()
    """The globs of a named slice. An automatic one has none."""
    first: str = ""
    """The first path of an automatic slice. It holds the files up to the next slice's first."""


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with a target."""

    keys: tuple[str | int, ...]
    """The keys that lead from the target to the value, so that its line can be named."""
    what: str
    remedy: str = ""
