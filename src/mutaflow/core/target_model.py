"""A target as it is now: its code as a graph, and a hash of everything else that its verdicts rest on."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

from mutaflow.core.reach import reach_hashes
from mutaflow.core.snapshot import TargetState
from mutaflow.languages import engine_for
from mutaflow.languages.protocol import Engine, Layout
from mutaflow.model.config import Target
from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import limits
from mutaflow.system import globs, own_code
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_WITHOUT_EFFECT_ON_A_VERDICT = ("name", "mutate", "exclude", "inputs", "slices", "max_silence")


@dataclass(frozen=True)
class TargetModel:
    tree: Tree
    target: Target
    engine: Engine
    layout: Layout
    program: Program
    _texts: dict[str, Text] = field(default_factory=dict)

    @cached_property
    def setup(self) -> Mapping[str, str]:
        """The tools, options and settings: what decides whether a runner can be trusted."""
        options = {key: value for key, value in asdict(self.target).items() if key not in _WITHOUT_EFFECT_ON_A_VERDICT}
        return {
            "the version of mutaflow": own_code.digest(),
            **{f"the version of {tool}": number for tool, number in self.layout.tools.items()},
            **{f"the target's `{key}`": digest_of(value) for key, value in options.items()},
            **{path: self.tree.hash(path) for path in self.layout.settings},
        }

    @cached_property
    def state(self) -> TargetState:
        return TargetState(
            context={**self.setup, **{path: self.tree.hash(path) for path in self._data}},
            code={path: file.hash for path, file in self.program.files.items()},
            sources=tuple(sorted(self.layout.sources)),
        )

    @property
    def inputs(self) -> Sequence[str]:
        return [*self.layout.code, *self.layout.settings, *self._data]

    @cached_property
    def reach(self) -> Sequence[str]:
        return reach_hashes(self.program.nodes)

    @cached_property
    def node_called(self) -> Mapping[tuple[str, str], int]:
        """Each declaration's index, by its file and name."""
        return {(node.file, node.name): index for index, node in enumerate(self.program.nodes) if node.file}

    def text(self, file: str) -> Text:
        if file not in self._texts:
            self._texts[file] = self.engine.read(self.tree.read(file))
        return self._texts[file]

    @cached_property
    def _data(self) -> Sequence[str]:
        strings = {path: file.strings for path, file in self.program.files.items()}
        # A run's own output is often piped into a log beside pipeline.yaml.
        data = [path for path in self.layout.data if "/" in path or not path.endswith((".log", ".out"))]
        seen = {*self.layout.code, *self.layout.settings, *data}
        declared = [*globs.matching(self.tree.files, self.target.inputs), *self.tree.files.keys() & self.tree.needed]
        return sorted({*data, *declared, *named_files(strings, self.tree.files, seen)})


def model_of(run: Run, target: Target) -> TargetModel:
    def take() -> TargetModel:
        engine = engine_for(target.engine)
        layout = engine.layout(run, target)
        limits.require_small(run.tree, layout.sources)
        program = engine.program(run, target, layout)
        limits.require_shallow(program.files, layout.sources)
        return TargetModel(run.tree, target, engine, layout, program)

    return run.once(("survey", target.name), take)


# Files that code names in a string. A test may read them, even if they are docs or lie outside its project.


def named_files(strings: Mapping[str, Iterable[str]], files: Collection[str], seen: Collection[str]) -> set[str]:
    """The files outside `seen` that a string names, or whose folder it names.

    The folder that a string starts from is unknown, so the nearest one above the code where it fits is taken.
    """
    unseen_at: dict[str, list[str]] = defaultdict(list)
    unseen_called: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file not in seen:
            unseen_called[file.rpartition("/")[2]].append(file)
            for place in (f"{file}/", *_folders_above(file)):
                unseen_at[place].append(file)
    if not unseen_called:
        return set()
    places = {place for file in files for place in (f"{file}/", *_folders_above(file))}
    climbs = sorted(place for place in places if place and not place.strip("./"))
    named_places, names = set(), set()
    for file, literals in strings.items():
        starts = [*_folders_above(file), *climbs]
        for parts in filter(None, map(_parts, literals)):
            path = "/".join(parts) + "/"
            if nearest := next((start + path for start in starts if start + path in places), None):
                named_places.add(nearest)
            elif "." in parts[-1]:
                names.add(parts[-1])
    return {
        *(file for place in named_places for file in unseen_at.get(place, ())),
        *(file for name in names for file in unseen_called.get(name, ())),
    }


def _parts(literal: str) -> list[str]:
    """A path's names, up to its first wildcard."""
    head, star, _ = literal.replace("\\", "/").partition("*")
    return [part for part in head.split("/")[: -1 if star else None] if part.strip(".")]


def _folders_above(file: str) -> Iterator[str]:
    """Nearest first, each with its last slash."""
    while file:
        file = file.rpartition("/")[0]
        yield f"{file}/" if file else ""


# What a task that drives an engine depends on, told without starting a process.


def tools_key(run: Run, target: Target) -> str:
    def compute() -> str:
        return digest_of([asdict(target), engine_for(target.engine).cache_key(run.tree, target)])

    return run.once(("tools and options", target.name), compute)


def tree_key(run: Run) -> str:
    """Every file of the tree. Telling which ones matter to a target takes its engine, so the ledger does that."""
    return run.once("digest of the tree", run.tree.digest)


def own_files(run: Run, targets: Sequence[Target]) -> tuple[str, ...]:
    """The `file_dep` of a task for these targets: their projects' folders, and their `inputs`.

    The rest of the tree counts through one hash, `tree_key`. To name all of it in each task would be
    too slow for a repository with many targets.
    """

    def list_them() -> tuple[str, ...]:
        tree = run.tree
        projects = [path for target in targets for path in (target.project, *target.tests)]
        folders = {(posixpath.dirname(path) or ".") if path in tree.files else path for path in projects}
        found = {path for folder in folders for path in tree.under(folder)}
        found.update(globs.matching(tree.files, [glob for target in targets for glob in target.inputs]))
        return tuple(sorted(found))

    return run.once(("own files", *(target.name for target in targets)), list_them)
