"""The target model: a target as it is now.

It holds the target's code as a graph, and a hash of everything else that its verdicts rest on.
Making it starts no engine, so it is how we tell whether one must start.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from functools import cached_property

from mutaflow.core.reach import reach_hashes
from mutaflow.core.snapshot import TargetState
from mutaflow.languages import engine_for
from mutaflow.languages.protocol import BuiltInJob, Engine, Layout, Session
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant
from mutaflow.model.program import Program
from mutaflow.model.text import Text
from mutaflow.syntax import limits
from mutaflow.system import globs, own_code
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, until_refresh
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
        """The hashes of the tools, options and settings. They decide if a runner can be trusted."""
        setup = {"the version of mutaflow": own_code.digest()}
        for tool, version in self.layout.tools.items():
            setup[f"the version of {tool}"] = version
        for option, value in asdict(self.target).items():
            if option not in _WITHOUT_EFFECT_ON_A_VERDICT:
                setup[f"the target's `{option}`"] = digest_of(value)
        return setup | self._hashes(self.layout.settings)

    @cached_property
    def state(self) -> TargetState:
        return TargetState(
            context={**self.setup, **self._hashes(self._data)},
            code={path: file.hash for path, file in self.program.files.items()},
            sources=tuple(sorted(self.layout.sources)),
        )

    @property
    def inputs(self) -> Sequence[str]:
        """The files that must not change while the target is tested."""
        return [*self.layout.code, *self.layout.settings, *self._data]

    @cached_property
    def reach(self) -> Sequence[str]:
        """The reach hash of each node of the program."""
        return reach_hashes(self.program.nodes)

    @cached_property
    def node_called(self) -> Mapping[tuple[str, str], int]:
        """Each declaration's index, by its file and name."""
        nodes = enumerate(self.program.nodes)
        return {(node.file, node.name): index for index, node in nodes if node.file}

    def text(self, file: str) -> Text:
        if file not in self._texts:
            self._texts[file] = self.engine.read(self.tree.read(file))
        return self._texts[file]

    def session(self, run: Run) -> AbstractContextManager[Session]:
        """A session on the mutants of all sources. The model of extras gives others."""
        return self.engine.session(run, BuiltInJob(self.target, self.state.sources))

    def copies_layout(self, mutant: Mutant) -> bool:
        """Whether the replacement keeps the original's line breaks, spaces and comments."""
        return self.engine.copies_layout(mutant)

    @cached_property
    def _data(self) -> Sequence[str]:
        """The files that a build or a test may read, apart from code and settings."""
        files = self.tree.files
        data = {path for path in self.layout.data if not _is_a_log_of_ours(path)}
        seen = {*self.layout.code, *self.layout.settings, *data}
        strings = {path: file.strings for path, file in self.program.files.items()}
        data.update(named_files(strings, files, seen))
        data.update(globs.matching(files, self.target.inputs))
        data.update(files.keys() & self.tree.needed)
        return sorted(data)

    def _hashes(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: self.tree.hash(path) for path in paths}


@until_refresh
def model_of(run: Run, target: Target) -> TargetModel:
    engine = engine_for(target.engine)
    layout = engine.layout(run, target)
    limits.require_small(run.tree, layout.sources)
    program = engine.program(run, target, layout)
    limits.require_shallow(program.files, layout.sources)
    return TargetModel(run.tree, target, engine, layout, program)


def _is_a_log_of_ours(path: str) -> bool:
    """A run's own output is often piped into a log beside pipeline.yaml."""
    return "/" not in path and path.endswith((".log", ".out"))


# Cache keys. They are coarser than a target's state, and no process starts for them.


@until_refresh
def tools_key(run: Run, target: Target) -> str:
    """A hash of the target's options and of the installed tools."""
    tools = engine_for(target.engine).cache_key(run.tree, target)
    return digest_of([asdict(target), tools])


@until_refresh
def tree_key(run: Run) -> str:
    """A hash of every file. It takes an engine to tell which ones matter to a target."""
    return run.tree.digest()


@until_refresh
def own_files(run: Run, targets: tuple[Target, ...]) -> tuple[str, ...]:
    """The files in these targets' projects, and their `inputs`.

    They are a task's `file_dep`. The rest of the tree counts through `tree_key`, since naming all
    of it in each task would be too slow for a repository with many targets.
    """
    tree, found = run.tree, set()
    for target in targets:
        found.update(globs.matching(tree.files, target.inputs))
    projects = {path for target in targets for path in (target.project, *target.tests)}
    project_files = projects & tree.files.keys()
    folders = {posixpath.dirname(path) or "." for path in project_files}
    for folder in folders | (projects - project_files):
        found.update(tree.under(folder))
    return tuple(sorted(found))


# Files that code names


def named_files(
    strings: Mapping[str, Iterable[str]],
    files: Collection[str],
    seen: Collection[str],
) -> set[str]:
    """The files outside `seen` that a string in the code names, or whose folder it names.

    A test may read them, even if they are docs or lie outside its project.
    We do not know the folder that a string starts from, so we take the nearest one where it fits.
    """
    unseen_at: dict[str, list[str]] = defaultdict(list)
    unseen_called: dict[str, list[str]] = defaultdict(list)
    for file in files:
        if file not in seen:
            unseen_called[file.rpartition("/")[2]].append(file)
            for place in _places_of(file):
                unseen_at[place].append(file)
    if not unseen_called:
        return set()

    places = {place for file in files for place in _places_of(file)}
    above_the_root = sorted(place for place in places if place and not place.strip("./"))
    named_places, names = set(), set()
    for file, literals in strings.items():
        starts = [*_folders_above(file), *above_the_root]
        for parts in filter(None, map(_parts, literals)):
            path = "/".join(parts) + "/"
            fitting = (start + path for start in starts if start + path in places)
            if nearest := next(fitting, None):
                named_places.add(nearest)
            elif "." in parts[-1]:
                names.add(parts[-1])
    by_place = {file for place in named_places for file in unseen_at.get(place, ())}
    by_name = {file for name in names for file in unseen_called.get(name, ())}
    return by_place | by_name


def _parts(literal: str) -> list[str]:
    """The names in a path, up to its first wildcard."""
    head, star, _ = literal.replace("\\", "/").partition("*")
    names = head.split("/")[:-1] if star else head.split("/")
    return [name for name in names if name.strip(".")]


def _places_of(file: str) -> tuple[str, ...]:
    return f"{file}/", *_folders_above(file)


def _folders_above(file: str) -> Iterator[str]:
    """The folders that hold a file, the nearest first, each with its last slash."""
    while file:
        file = file.rpartition("/")[0]
        yield f"{file}/" if file else ""
