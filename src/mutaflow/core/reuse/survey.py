"""A target as it is now: its code as a graph, and a hash of everything else that its verdicts rest on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

from mutaflow.core.reuse.named_files import named_files
from mutaflow.core.reuse.reach import reach_hashes
from mutaflow.core.reuse.snapshot import State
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
class Survey:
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
    def state(self) -> State:
        return State(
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


def survey(run: Run, target: Target) -> Survey:
    def take() -> Survey:
        engine = engine_for(target.engine)
        layout = engine.layout(run, target)
        limits.require_small(run.tree, layout.sources)
        program = engine.program(run, target, layout)
        limits.require_shallow(program.files, layout.sources)
        return Survey(run.tree, target, engine, layout, program)

    return run.once(("survey", target.name), take)
