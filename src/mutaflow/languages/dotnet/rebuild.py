"""The build after an edit to C# sources alone, which needs no MSBuild.

A real build leaves a record: the compiler's calls, the files that it made, and which of those are
copies of the compiler's output. If only sources have changed since, the Roslyn server repeats the
calls that read them, and the copies are written again. That is all that MSBuild would have done.

It is not, if some step of a package or of the user's may rest on the code, as a weaver does.
helpers/BuildLogger shows such steps. In that case, and in any doubt, MSBuild builds.
"""

import os
import posixpath
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.documents import decoded
from mutaflow.languages.dotnet import built_copies, compiler, roslyn, servers, workspaces
from mutaflow.languages.dotnet.projects import ProjectGraph, is_msbuild_input
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.model.config import Target
from mutaflow.system import environment, store
from mutaflow.system.files import digest_of, digest_of_files, remove
from mutaflow.system.run import Run
from mutaflow.system.workspace import Workspace, manifest_of

_OUTPUTS = ("/out:", "/refout:", "/doc:", "/pdb:")
_MAKES_NOTHING = ("Message", "Warning", "Error", "MakeDir", "CallTarget")
"""The tasks of MSBuild's own that no edit can lead to make another file."""

Stamp = tuple[int, int]
"""A file's size and modification time, which a copy that is put back keeps."""


@dataclass(frozen=True)
class Compile:
    """One call of the compiler. Its paths are relative to pipeline.yaml, as all here are."""

    project: str
    arguments: str
    """The file that holds them."""
    inputs: frozenset[str]
    """Each path that they may name."""
    outputs: tuple[str, ...]


class Step(NamedTuple):
    """A task that a build ran, and that is not the SDK's own."""

    task: str
    """It is empty for a target that was skipped as up to date. An edit to one of its inputs would run it."""
    is_the_users: bool
    """Whether one of the user's files calls it, and not a package."""
    inputs: frozenset[str]


class _Note(NamedTuple):
    """What msbuild/mutaflow.targets writes down of a compile, with absolute paths."""

    project: str
    framework: str
    arguments: str
    has_run: str


@dataclass(frozen=True)
class _Observed:
    """What all builds have shown since the project files last changed."""

    compiled: frozenset[str] = frozenset()
    """The compiles that ran in one of them. Only then do the steps that follow a compile run."""
    has_steps_on_code: bool = False


@dataclass(frozen=True)
class _Record:
    files: Mapping[str, str]
    """The hash of each file that was copied into the workspace."""
    compiles: Sequence[Compile]
    """Each comes after those whose output it reads."""
    made: Mapping[str, Stamp]
    """Every other file of the workspace."""
    copies: Mapping[str, Sequence[str]]
    """The copies of each output of the compiler."""
    due: frozenset[str] = frozenset()
    """The compiles that an error or a cancel has kept from being done, by the files of their arguments."""


# What is decided


def may_rest_on_code(step: Step, sources: Collection[str], outputs: Collection[str]) -> bool:
    """Whether a step may make something else after an edit. `outputs` has the copies too."""
    if step.task in _MAKES_NOTHING:
        return False
    reads_sources = not step.inputs.isdisjoint(sources)
    if step.task == "Copy":
        return reads_sources
    may_read_anything = step.is_the_users or step.task == "Exec"
    return may_read_anything or reads_sources or not step.inputs.isdisjoint(outputs)


def only_the_compiler_reads(path: str, graph: ProjectGraph) -> bool:
    """Whether this is a source that no project also copies or embeds, and that no tool is made of.

    A resource is named after the class in the source of the same name.
    """
    stem = posixpath.splitext(path)[0]
    read = (other for project in graph.built for other in project.read)
    return (
        path.endswith(".cs")
        and any(path in project.compiled for project in graph.linked)
        and not any(path in project.compiled for project in graph.tools)
        and not any(other.startswith(f"{stem}.") for other in read)
    )


def in_order(compiles: Sequence[Compile], copies: Mapping[str, Sequence[str]]) -> list[Compile]:
    def feeds(first: Compile, second: Compile) -> bool:
        made = (path for output in first.outputs for path in (output, *copies.get(output, ())))
        return first != second and not second.inputs.isdisjoint(made)

    needs = {each: [other for other in compiles if feeds(other, each)] for each in compiles}
    return list(TopologicalSorter(needs).static_order())


def paths_in(arguments: Sequence[str]) -> Iterator[str]:
    """Each part of the compiler's arguments that may be a path, as in `/resource:"a b",name`."""
    for argument in arguments:
        value = argument.partition(":")[2] if argument.startswith("/") else ""
        for part in (argument, value, *re.split("[,=]", value)):
            yield part.strip('"')


# The record


class Builds:
    """The builds of one target in a workspace that has just been synced."""

    def __init__(self, run: Run, target: Target, space: Workspace, graph: ProjectGraph, setup: str, turn: str) -> None:
        """`setup` stands for the project files and all that MSBuild is told, and `turn` for the lease."""
        self._run, self._target, self._space = run, target, space
        self._graph, self._setup = graph, setup
        self._record = store.CachedRecord(space.private / "built.json", _Record)
        self._observed = store.CachedRecord(space.private / "observed.json", _Observed)
        self._key = digest_of([setup, turn, environment.inherited(), _state_of_git(space)])
        self._notes = space.temp / "build-notes"
        manifest = manifest_of(space.top).load() or {}
        self._files = {path: hashed for path, (hashed, _) in manifest.items()}

    def watching(self) -> tuple[list[str], dict[str, str]]:
        """The arguments and variables with which MSBuild leaves what `record` reads."""
        self._record.remove()
        self._notes.mkdir(exist_ok=True)
        dotnet = require_dotnet()
        if self._graph.source.sdk != dotnet.sdks[-1]:  # the Roslyn server is the newest SDK's
            return [], {}
        library = dotnet.root / "sdk" / dotnet.sdks[-1] / "Microsoft.Build.Framework.dll"
        try:
            logger = compiler.compiled("BuildLogger", references=[library])
        except compiler.Unsupported:
            return [], {}
        env = {"MutaflowNotes": str(self._notes), "MutaflowSteps": str(self._notes / "steps")}
        return [f'-logger:BuildLogger,"{logger}"'], env

    def record(self) -> None:
        """Records the build that MSBuild has just finished."""
        notes = list(map(_read_note, self._notes.glob("*.compile")))
        noted = {(self._space.relative(note.project), note.framework) for note in notes}
        if noted != {(project.path, project.framework) for project in self._graph.built}:
            return
        compiles = list({self._compile_of(note.project, note.arguments) for note in notes})
        made = dict(self._made_files())
        copies = self._copies_of([path for each in compiles for path in each.outputs if path in made], made)

        sources = {path for project in self._graph.built for path in project.compiled} & self._files.keys()
        outputs = {*copies, *(copy for found in copies.values() for copy in found)}
        before = self._observed.load(self._setup) or _Observed()
        ran = {self._space.relative(note.arguments) for note in notes if note.has_run}
        has_steps = any(may_rest_on_code(step, sources, outputs) for step in self._steps())
        observed = _Observed(before.compiled | ran, before.has_steps_on_code or has_steps)
        self._observed.save(observed, self._setup)
        if not observed.has_steps_on_code:
            self._record.save(_Record(self._files, in_order(compiles, copies), made, copies), self._key)

    def _compile_of(self, project: str, file: str) -> Compile:
        arguments = [line.strip() for line in decoded(Path(file).read_bytes()).splitlines()]
        outputs = [line.partition(":")[2].strip('"') for line in arguments if line.startswith(_OUTPUTS)]
        outputs += [str(Path(output).with_suffix(".pdb")) for output in outputs if output.endswith((".dll", ".exe"))]
        inputs, named = (self._inside(project, paths) for paths in (list(paths_in(arguments)), outputs))
        relative = self._space.relative
        return Compile(relative(project), relative(file), inputs - named, tuple(sorted(named)))

    def _inside(self, project: str, paths: Sequence[str]) -> frozenset[str]:
        """Those of a project's paths that lie in the workspace."""
        folder, top = os.path.dirname(project), f"{self._space.top}{os.sep}"
        full = (os.path.normpath(os.path.join(folder, path.replace("\\", "/"))) for path in paths)
        return frozenset(self._space.relative(path) for path in full if path.startswith(top))

    def _steps(self) -> Iterator[Step]:
        for line in filter(None, (self._notes / "steps").read_text("utf-8").split("\n")):
            task, file, project, *inputs = line.split("\t")
            if Path(file).parent != workspaces.HOOK.parent:
                is_the_users = Path(os.path.normpath(file)).is_relative_to(self._space.top)
                yield Step(task, is_the_users, self._inside(project, inputs))

    def _made_files(self) -> Iterator[tuple[str, Stamp]]:
        """The files that are no copies of the user's. The workers' folders are left out."""
        beside_the_tests = tuple(f"{folder}-" for folder in self._test_folders())
        for folder, folders, names in os.walk(self._space.top):
            folders[:] = [
                name
                for name in folders
                if not (built_copies.is_never_built(name) or os.path.join(folder, name).startswith(beside_the_tests))
            ]
            start = self._space.relative(folder)
            for path in (posixpath.normpath(f"{start}/{name}") for name in names):
                if path not in self._files and (stamp := self._stamp_of(path)):
                    yield path, stamp

    def _copies_of(self, outputs: Sequence[str], made: Mapping[str, Stamp]) -> dict[str, list[str]]:
        by_size, root = defaultdict(list), self._space.root
        for path, (size, _) in made.items():
            by_size[size].append(path)
        return {
            output: [
                path
                for path in by_size[made[output][0]]
                if path not in outputs and (root / path).read_bytes() == (root / output).read_bytes()
            ]
            for output in outputs
        }

    def _stamp_of(self, path: str) -> Stamp | None:
        try:
            stat = os.lstat(os.path.join(self._space.root, path))
        except OSError:
            return None
        return stat.st_size, stat.st_mtime_ns

    def _test_folders(self) -> set[Path]:
        assemblies = (self._space.root / project.assembly for project in self._graph.tests)
        return {Path(os.path.normpath(assembly)).parent for assembly in assemblies}

    # The build without MSBuild

    def repeat(self) -> bool:
        """Brings the last build up to date, and says whether it could. It raises for code that does not compile."""
        record, observed = self._record.load(self._key), self._observed.load(self._setup)
        if not record or not observed or record.files.keys() != self._files.keys():
            return False
        edited = {path for path, hashed in self._files.items() if record.files[path] != hashed}
        if not all(self._may_be_edited(path, record) for path in edited):
            return False
        copies = {copy for found in record.copies.values() for copy in found}
        touched = {path for path, stamp in record.made.items() if self._stamp_of(path) != stamp}
        if touched - copies:
            return False

        self._remove_what_tests_left(record)
        due, made = record.due | _reading(edited, record), dict(record.made)
        try:
            for each in record.compiles:
                if each.arguments in due and not (each.arguments in observed.compiled and self._compiles(each)):
                    return False
                changed = self._copy_outputs(each, record, made)
                due = (due | _reading(changed, record)) - {each.arguments}
        finally:  # so that the build after an error or a cancel goes on from here
            self._record.save(replace(record, files=self._files, made=made, due=due), self._key)
        return True

    def _may_be_edited(self, path: str, record: _Record) -> bool:
        """A project file may also read a source by itself, with a function of `System.IO.File`."""
        if not (only_the_compiler_reads(path, self._graph) and _reading({path}, record)):
            return False
        tree, name = self._run.tree, posixpath.basename(path).encode()
        texts = map(tree.read, filter(is_msbuild_input, tree.files))
        return not any(name in text and b"system.io.file" in text.lower() for text in texts)

    def _compiles(self, each: Compile) -> bool:
        """Repeats a compile. It is false if only MSBuild can tell the result."""
        root = self._space.root
        paths = {"arguments": root / each.arguments, "folder": (root / each.project).parent}
        try:
            with roslyn.lent(self._run, self._space) as server:
                answer = server.call("build", {name: os.path.normpath(path) for name, path in paths.items()})
        except servers.Failed:
            return False
        if answer["isSure"] and answer["errors"]:
            raise workspaces.does_not_compile(self._run, self._target, self._space, answer["errors"])
        return bool(answer["isSure"])

    def _copy_outputs(self, each: Compile, record: _Record, made: dict[str, Stamp]) -> set[str]:
        """Writes each copy that is out of date, notes that in `made`, and gives the files with new content."""
        root, changed = self._space.root, set()
        for output in filter(record.copies.__contains__, each.outputs):
            is_new = self._stamp_of(output) != made[output]
            for copy in record.copies[output]:
                if is_new or self._stamp_of(copy) != made[copy]:
                    remove(root / copy)
                    (root / copy).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(root / output, root / copy)
            for path in (output, *record.copies[output]):
                made[path] = self._stamp_of(path) or (0, 0)
                changed |= {path} if is_new else set()
        return changed

    def _remove_what_tests_left(self, record: _Record) -> None:
        """It goes from beside the test DLLs, as it does before a real build."""
        made = {os.path.normpath(os.path.join(self._space.root, path)) for path in record.made}
        for top in self._test_folders():
            if "bin" in self._space.relative(top).split("/"):
                for folder, folders, names in os.walk(top, topdown=False):
                    for path in (os.path.join(folder, name) for name in (*names, *folders)):
                        holds_files = os.path.isdir(path) and not os.path.islink(path) and os.listdir(path)
                        if path not in made and not holds_files:
                            remove(Path(path))


def _reading(paths: Collection[str], record: _Record) -> frozenset[str]:
    """The compiles that read any of these files."""
    return frozenset(each.arguments for each in record.compiles if not each.inputs.isdisjoint(paths))


def _read_note(file: Path) -> _Note:
    return _Note(*(line.partition("=")[2] for line in decoded(file.read_bytes()).splitlines()))


def _state_of_git(space: Workspace) -> str:
    """A build may take its version from the commit, the branch or a tag."""
    git = space.top / ".git"
    files = [git / "HEAD", git / "packed-refs", *sorted(git.glob("ref*/**/*"))]
    return digest_of([[file.name for file in files], digest_of_files(files)])
