"""The answers in a `.stryker-llm-cache`, which are paid for, copied into mutation-proposals/."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from mutaflow.compat import llm_mutator
from mutaflow.extras.llm_mutants import store
from mutaflow.languages.js import discovery
from mutaflow.languages.paths import joined
from mutaflow.model.text import counted
from mutaflow.system.files import read_record
from mutaflow.system.tree import Tree

_FOLDER = ".stryker-llm-cache"
_IMPORTED, _PRESENT = "imported", "imported before"


class _Candidate(msgspec.Struct):
    original: str
    replacement: str
    rationale: str = ""


class _Value(msgspec.Struct):
    candidates: list[_Candidate]


class _Meta(msgspec.Struct, rename="camel"):
    file_name: str = ""
    function_name: str = ""


class _Cached(msgspec.Struct):
    value: _Value
    model: str = ""
    meta: _Meta = msgspec.field(default_factory=_Meta)


def import_all(tree: Tree) -> Iterator[str]:
    """A line for each cache. The cache itself stays as it is."""
    targets = discovery.find(tree, lambda _: None)
    blocks = llm_mutator.blocks(tree, targets, lambda _: None)
    named = {each.target.project: str(each.keys.get("cacheDir", _FOLDER)) for each in blocks}
    for project in dict.fromkeys(each.project for each in targets):
        folder = joined(project, named.get(project, _FOLDER))
        outcomes = Counter(_import(tree, project, path) for path in sorted((tree.root / folder).glob("*.json")))
        new = outcomes.pop(_IMPORTED, 0)
        left = ", ".join(f"{number} {why}" for why, number in sorted(outcomes.items()))
        if new or left:
            yield f"Imported {counted(new, 'answer')} from {folder} into {store.FOLDER}/{left and '; left out: '}{left}"


def _import(tree: Tree, project: str, path: Path) -> str:
    if not (cached := read_record(path, _Cached)):
        return "damaged"
    if not cached.meta.file_name:
        return "without a file name (the plug-in's migrate-cache-fingerprint script adds it)"
    if not (file := _file_named(tree, project, cached.meta.file_name)):
        return "whose file is gone"
    proposals = tuple(
        store.Proposal(each.original, each.replacement, each.rationale) for each in cached.value.candidates
    )
    entry = store.Entry("", cached.model, "", file, cached.meta.function_name, proposals)
    return _IMPORTED if store.save(tree.root, entry) else _PRESENT


def _file_named(tree: Tree, project: str, absolute: str) -> str | None:
    """The path is that of whichever machine paid. Its longest end that names a file of the project wins."""
    parts = absolute.replace("\\", "/").split("/")
    ends = (joined(project, "/".join(parts[start:])) for start in range(len(parts)) if parts[start])
    return next((each for each in ends if each in tree.files), None)
