"""Reads the old scripts' slices, from mutation-slices.json or shard configs, and makes them slices of targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mutaflow.languages.documents import mapping, read_mapping
from mutaflow.languages.dotnet.config import COVERAGE_STAYS_ON, StrykerConfig, parse_config, read_config, with_config
from mutaflow.languages.paths import folder_of, free_name
from mutaflow.languages.protocol import Note
from mutaflow.model.config import Explained, Target
from mutaflow.model.errors import UsageError
from mutaflow.system import globs
from mutaflow.system.tree import Tree

FILE = "mutation-slices.json"


_SHARD = "stryker-config.shard-"
_OWN_KEYS = ("name", "kind", "exclude-converged")
"""The keys of a slice that are not Stryker's. Reuse does the work of `exclude-converged`."""


@dataclass(frozen=True)
class OldSlice:
    """A slice as the old scripts knew it: a name, and a Stryker config of its own."""

    name: str
    config: StrykerConfig


def find(tree: Tree, note: Note) -> list[OldSlice]:
    """The slices of mutation-slices.json, else one for each shard config in the tree."""
    if FILE in tree.files:
        return read(tree, FILE, note)
    slices = []
    for path in tree.files:
        file_name = path.rpartition("/")[2]
        if file_name.startswith(_SHARD) and file_name.endswith(".json"):
            name = free_name(file_name.removeprefix(_SHARD).removesuffix(".json"))
            slices.append(OldSlice(name, read_config(tree, path, note)))
    return slices


def read(tree: Tree, path: str, note: Note) -> list[OldSlice]:
    entries = read_mapping(tree.root, path).get("slices")
    example = 'Write it as {"slices": [{"name": "rules", "mutate": "**/Rules/**/*.cs"}]}.'
    if not isinstance(entries, list) or not entries:
        raise UsageError(f'{path} lists no "slices"', example)
    slices: dict[str, OldSlice] = {}
    for number, entry in enumerate(entries, 1):
        keys = mapping(entry, f"{path}: slice {number}")
        name = keys.get("name")
        if not name or not isinstance(name, str):
            raise UsageError(f'{path}: slice {number} has no "name"', example)
        name = free_name(name)
        if name.lower() in map(str.lower, slices):
            raise UsageError(f'{path}: two slices are named "{name}"', "Rename one.")
        where = f'{path}: slice "{name}"'
        theirs = {key: value for key, value in keys.items() if key not in _OWN_KEYS}
        slices[name] = OldSlice(name, parse_config(tree, theirs, where, folder_of(path), note))
        if not slices[name].config.mutate:
            raise UsageError(f'{where} has no "mutate"', example)
    return list(slices.values())


def share_out(tree: Tree, targets: Sequence[Target], slices: Sequence[OldSlice], note: Note) -> list[Target]:
    """Gives each slice to the .NET targets that it selects files of.

    Settings belong to a target, so a slice with its own becomes a target of its own.
    """
    shared = [_sliced(tree, target, slices) if target.engine == "dotnet" else [target] for target in targets]
    placed = {name for parts in shared for part in parts for name in part.slices}
    if slow := [f'"{slice.name}"' for slice in slices if slice.config.turns_coverage_off]:
        note(f"slice {', '.join(slow)}: {COVERAGE_STAYS_ON}")
    for slice in slices:
        if slice.name not in placed:
            note(f'slice "{slice.name}" selects no file of a project with tests')
    return [part for parts in shared for part in parts]


def _sources(tree: Tree, target: Target) -> list[str]:
    code = [path for path in tree.under(folder_of(target.project)) if path.endswith(".cs")]
    return globs.chosen(code, target.mutate, target.exclude)


def _sliced(tree: Tree, target: Target, slices: Sequence[OldSlice]) -> list[Target]:
    """The target with its slices, and a further target for each slice that has settings of its own."""
    rest = target
    apart = []
    for slice in slices:
        if not slice.config.is_for(tree, target):
            continue
        name = slice.name
        own = with_config(tree, target, slice.config)
        patterns = own.mutate or ("**/*.cs",)
        taken = [_held(tree, rest, earlier) for earlier in rest.slices.values()]
        left = set(_sources(tree, rest)).difference(*taken)
        files = left.intersection(_held(tree, target, patterns))
        if not files:
            continue
        if (own.stryker, own.tests) == (target.stryker, target.tests):
            rest = replace(rest, slices={**rest.slices, name: patterns})
        else:
            exact = _exactly(tree, target, patterns, files)
            apart.append(replace(own, name=f"{target.name}-{name}", mutate=exact, slices={name: exact}))
            rest = replace(rest, exclude=(*rest.exclude, *(_moved(pattern, name) for pattern in exact)))
    return [rest, *apart] if not apart or _sources(tree, rest) else apart


def _moved(pattern: str, name: str) -> Explained:
    return Explained.by(pattern, f'mutated in slice "{name}", whose settings need a target of their own')


def sliced_only(tree: Tree, target: Target) -> Target:
    """The target without the files that are in none of its slices."""
    patterns = tuple(pattern for own in target.slices.values() for pattern in own)
    files = {file for own in target.slices.values() for file in _held(tree, target, own)}
    has_negation = any(pattern.startswith("!") for pattern in patterns)
    return replace(target, mutate=tuple(sorted(files)) if has_negation else patterns)


def _held(tree: Tree, target: Target, patterns: Sequence[str]) -> list[str]:
    """The target's C# files that these globs select, whatever its own `mutate` and `exclude` say."""
    return _sources(tree, replace(target, mutate=tuple(patterns), exclude=()))


def _exactly(tree: Tree, target: Target, patterns: tuple[str, ...], files: set[str]) -> tuple[str, ...]:
    """Patterns for just these files, with no `!`, so that another target can exclude them.

    They are the given globs if those will do, and else the files' paths.
    """
    wanted = tuple(pattern for pattern in patterns if not pattern.startswith("!"))
    return wanted if wanted and set(_held(tree, target, wanted)) == files else tuple(sorted(files))
