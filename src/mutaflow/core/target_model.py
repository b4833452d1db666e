"""The target model: a target as it is now.

It holds the declarations of the target's code, and a hash of its tools, options and settings.
Making it starts no engine, so it is how we tell whether one must start.
"""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from mutaflow.core import planned_tools
from mutaflow.core.reads import Reads
from mutaflow.core.snapshot import TargetState
from mutaflow.languages import engine_for
from mutaflow.languages.protocol import BuiltInJob, Engine, Layout, Session
from mutaflow.model.config import Target
from mutaflow.model.mutants import Mutant
from mutaflow.model.program import Program
from mutaflow.model.text import Text, recoded
from mutaflow.syntax import limits
from mutaflow.system import globs, own_code
from mutaflow.system.files import digest_of
from mutaflow.system.run import Run, is_a_log_of_ours, until_refresh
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
        return {**setup, **self.layout.settings}

    @cached_property
    def state(self) -> TargetState:
        declared = {path: self.tree.hash(path) for path in self._declared_inputs}
        return TargetState(
            context={**self.setup, **declared},
            code={path: file.hash for path, file in self.program.files.items()},
            sources=tuple(sorted(self.layout.sources)),
            build_inputs={**dict.fromkeys(self._data, ""), **self.layout.build_inputs},
        )

    @cached_property
    def reads(self) -> Reads:
        return Reads(self.tree, self.layout)

    @property
    def certain_inputs(self) -> Sequence[str]:
        """The files that count even if no run reads them."""
        layout = self.layout
        named = (*layout.code, *layout.settings, *layout.build_inputs, *self._declared_inputs)
        return [path for path in named if path in self.tree.files]

    @property
    def inputs(self) -> Sequence[str]:
        """Those files, and the others that a build or a test is likely to read."""
        return [*self.certain_inputs, *self._data]

    @cached_property
    def node_called(self) -> Mapping[tuple[str, str], int]:
        """Each declaration's index, by its file and name."""
        nodes = enumerate(self.program.nodes)
        return {(node.file, node.name): index for index, node in nodes}

    def text(self, file: str) -> Text:
        if file not in self._texts:
            self._texts[file] = self.decoded(file, self.tree.read(file))
        return self._texts[file]

    def decoded(self, file: str, data: bytes) -> Text:
        """Any version of a file, as the engine counts it."""
        return self.engine.read(recoded(data, self.layout.encodings.get(file)))

    def session(self, run: Run) -> AbstractContextManager[Session]:
        """A session on the mutants of all sources. The model of extras gives others."""
        return self.engine.session(run, BuiltInJob(self.target, self.state.sources))

    def copies_layout(self, mutant: Mutant) -> bool:
        """Whether the replacement keeps the original's line breaks, spaces and comments."""
        return self.engine.copies_layout(mutant)

    @cached_property
    def _data(self) -> Sequence[str]:
        return [path for path in self.layout.data if not is_a_log_of_ours(path)]

    @cached_property
    def _declared_inputs(self) -> Sequence[str]:
        """The target's `inputs`, and the git-ignored files without which its tests failed."""
        files = self.tree.files
        return sorted({*globs.matching(files, self.target.inputs), *(files.keys() & self.tree.needed)})


@until_refresh
def model_of(run: Run, target: Target) -> TargetModel:
    engine = engine_for(target.engine)
    layout = engine.layout(run, target)
    layout = replace(layout, tools=planned_tools.as_planned(run, target.name, layout.tools))
    limits.require_small(run.tree, layout.sources)
    program = engine.program(run, target, layout)
    limits.require_shallow(program.files, layout.sources)
    return TargetModel(run.tree, target, engine, layout, program)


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
