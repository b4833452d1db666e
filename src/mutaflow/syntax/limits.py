"""The limits on a file to mutate.

They lie above what people write, and keep a generated file from stalling a run.
"""

from collections.abc import Iterable, Mapping

from mutaflow.model.errors import UsageError
from mutaflow.model.program import CodeFile
from mutaflow.system.tree import Tree

LARGEST_SOURCE = 1_000_000
"""The most bytes in a file."""
MOST_BRACKETS = 200
"""The most brackets that are open at once."""
MOST_LEVELS = 2000
"""The most levels of the syntax tree. Each link of a chain such as `a + b + c` is a level."""
TOO_DEEP = "nested too deeply"

_REMEDY = "If it is generated, list it under the target's `exclude`. Otherwise split it up."


def require_small(tree: Tree, sources: Iterable[str]) -> None:
    for path in sources:
        if tree.size(path) > LARGEST_SOURCE:
            what = f"{path} has {tree.size(path):,} bytes, and a file to mutate may have {LARGEST_SOURCE:,}"
            raise UsageError(what, _REMEDY)


def require_shallow(files: Mapping[str, CodeFile], sources: Iterable[str]) -> None:
    for path in sources:
        if path in files and files[path].error.endswith(TOO_DEEP):
            limits = f"a file to mutate may have {MOST_BRACKETS} open brackets, and {MOST_LEVELS:,} levels of syntax"
            raise UsageError(f"{path}:{files[path].error}: {limits}", _REMEDY)
