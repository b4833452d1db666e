"""The environment variables that verdicts rest on.

Only salted hashes are stored, since a value may be a secret. Each hash starts with its salt.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from mutaflow.model.footprints import VARIABLE
from mutaflow.system import environment, store
from mutaflow.system.files import digest
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

OF_EVERY_RUNTIME = frozenset(VARIABLE + name for name in ("TZ", "LANG", "LC_*"))
"""The runtimes read these in native code, where no recorder sees it."""
ALL_NAMES = "the names of the variables"
"""This read changes when any variable comes or goes."""

_WORD = re.compile(rb"\w+")


def inherited(tree: Tree) -> dict[str, str]:
    """The variables that tests get. The folder of the repository is no part of a value."""
    top = str(tree.top)
    return {name: value.replace(top, "") for name, value in environment.inherited().items()}


def hash_of(read: str, variables: Mapping[str, str], like: str = "") -> str:
    """The hash of a `VARIABLE` read, or of `ALL_NAMES`. Letter case is ignored, as on Windows."""
    if read == ALL_NAMES:
        return salted(dict.fromkeys(variables, ""), like)
    pattern = read.removeprefix(VARIABLE).upper()
    matching = (name for name in variables if fnmatchcase(name.upper(), pattern))
    return salted({name: variables[name] for name in matching}, like)


def salted(variables: Mapping[str, str], like: str = "") -> str:
    """One hash of these variables. It takes the salt of the hash `like`, or else a new one."""
    salt = like.partition("$")[0] or os.urandom(8).hex()
    return f"{salt}${digest(salt + json.dumps(sorted(variables.items())))}"


def mentioned(names: Collection[str], texts: Iterable[bytes]) -> list[str]:
    """Those of the variables whose names are words of the texts.

    Configuration libraries find `SHOP__FEE` for `Shop:Fee`, so the parts of such a name count in
    any letter case. A plain name counts only as it is spelt, or `path` would mention PATH.
    A prefix that the code gives them, such as `SHOP_`, is a part too.
    """
    words = {word.decode() for word in set[bytes]().union(*map(_WORD.findall, texts))}
    in_capitals = {word.upper() for word in words}

    def is_mentioned(name: str) -> bool:
        if "_" not in name:
            return name in words
        capitals = name.upper()
        prefixes = (capitals[: found.end()] for found in re.finditer("_", capitals))
        rests = [capitals, *(capitals.removeprefix(prefix) for prefix in prefixes if prefix in in_capitals)]
        return any(rest in in_capitals or in_capitals.issuperset(rest.split("__")) for rest in rests)

    return sorted(filter(is_mentioned, names))


# A task that doit may skip must know of a changed variable, and has no time to open the ledger.


def remember(run: Run, report: str, hashes: Mapping[str, str]) -> None:
    """Notes the variables that the verdicts in this report rest on."""
    _record(run, report).save(dict(hashes))


def have_changed(run: Run, report: str) -> bool:
    hashes, variables = _record(run, report).load() or {}, inherited(run.tree)
    return any(hash_of(read, variables, known) != known for read, known in hashes.items())


def _record(run: Run, report: str) -> store.CachedRecord[dict[str, str]]:
    return store.CachedRecord(run.state / "variables" / f"{digest(report)}.json", dict[str, str])
