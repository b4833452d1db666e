"""The footprints of C# runs: from what the workers saw to names that hold in any folder.

Three observers feed it. Probes mark the units that run (units.py). Access times show the files
that are read. And the user's own calls leave a note where they look at a variable or a path.

A file that the build made, such as a package's DLL or a copy of some data, counts by its content.
So a project file counts only through what the build makes of it.
"""

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.frameworks import PLATFORM_CONFIG
from mutaflow.languages.dotnet.layout import foreign_folders
from mutaflow.languages.dotnet.projects import is_msbuild_input
from mutaflow.languages.dotnet.runners.warm_host import PROGRAM_SUFFIX
from mutaflow.languages.dotnet.runners.workers import Observed
from mutaflow.languages.dotnet.units import ProbedBuild
from mutaflow.languages.protocol import Layout
from mutaflow.model.config import Target
from mutaflow.model.footprints import ENVIRONMENT, FILE, FOLDER, PLACE, VARIABLE, Footprint, Units
from mutaflow.system import store, workspace
from mutaflow.system.files import digest, digest_of, remove
from mutaflow.system.tree import Tree

BUILT_FILE = "built:"
"""The content of a file that the build made, by its path from pipeline.yaml."""
BUILT_PLACE = "built-place:"
"""Whether the build made a file or a folder."""
BUILT_FOLDER = "built-folder:"
"""The names in a folder that the build made, and in those below it."""

_LIBRARIES = (".dll", ".so", ".dylib")
_OF_THE_RUNTIME = "DOTNET_SYSTEM_*"
"""The variables that set .NET's own switches."""
_OF_CONFIGURATION = ("ASPNETCORE_*", "DOTNET_ENVIRONMENT", "?*__?*")
"""Those that .NET's configuration takes from the whole environment, though no code spells them."""


class Recording:
    """The `Recorder` of a session. It must be made once the build has read all that it needs."""

    def __init__(
        self,
        tree: Tree,
        target: Target,
        layout: Layout,
        build: Build,
        probed: ProbedBuild,
    ) -> None:
        self.probed = probed
        self.is_dry_run = True
        self._tree, self._layout, self._build = tree, layout, build
        remove(build.backup_of(build.space.top))  # which a killed run may have left
        self._sees_files = workspace.records_reads(tree)
        self._read_by_builds = _remembered_reads(tree, target, build) if self._sees_files else ()
        self._code = frozenset(layout.code)
        self._code_read_as_text: set[str] = set()
        self._hashes: dict[str, str] = {}
        self._built: set[str] = set()
        """The built files that a run has read, in this session or for a verdict that it may keep."""
        self._path_of = cache(self._inside)
        self._shared = set(self._read_by_every_run())

    @property
    def units(self) -> Units:
        return self.probed.units

    def shared(self) -> Footprint:
        return Footprint(0, frozenset(self._shared))

    def share(self, reads: Iterable[str]) -> None:
        """Makes these reads count for every verdict."""
        self._shared.update(reads)

    def read_by_builds(self) -> Collection[str]:
        graph = self._build.graph
        files = {*self._read_by_builds} - self._code - self._layout.build_inputs.keys()
        files |= self.probed.files_whose_lines_count
        documented = {PurePosixPath(path).name for path in self._built.copy()}
        for project in graph.built:
            files.update(project.read)
            is_documented = f"{PurePosixPath(project.assembly).stem}.xml" in documented
            files.update(project.compiled if is_documented else set(project.compiled) - self._code)
        return (files - self._layout.settings.keys()) & self._tree.files.keys()

    def hash_of(self, read: str) -> str:
        if read not in self._hashes:
            self._hashes[read] = self._hash(read)
        return self._hashes[read]

    def footprint_of(self, observed: Observed) -> Footprint:
        code, reads = observed.code, set[str]()
        reloaded = {Path(subject) for kind, subject in observed.notes if kind == "reloaded"}
        for file in reloaded.union(observed.files):
            if numbers := self._numbers_of(file):
                # Reflection can see an assembly of which nothing runs.
                has_run = code >> numbers.start & (1 << len(numbers)) - 1
                code |= 0 if has_run else 1 << numbers.start
            elif read := self._read_of(file):
                stays_loaded = observed.is_warm and file.suffix in _LIBRARIES and file not in reloaded
                (self._shared if stays_loaded else reads).add(read)
        for kind, subject in observed.notes:
            reads.update(self._reads_of_note(kind, subject))
        return Footprint(code, frozenset(reads - self._shared))

    def _numbers_of(self, file: Path) -> range | None:
        """The numbers of an assembly's units, if this is a copy that records."""
        is_probed = file.parent in self._bin_folders or file.name == self._build.original.name
        return self.probed.numbers.get(file.stem) if is_probed and file.suffix == ".dll" else None

    def _read_of(self, file: Path) -> str | None:
        path = self._path_of(file)
        if path in self._code:
            # After a failure, an assertion library may quote the test's source in its message.
            if self.is_dry_run:
                self._code_read_as_text.add(path)
            return FILE + path if path in self._code_read_as_text else None
        if path in self._tree.files:
            return FILE + path
        # Symbols only name the lines of a stack trace. A list of dependencies shows in what is loaded.
        if not path or path.endswith((".pdb", ".deps.json", PROGRAM_SUFFIX)):
            return None
        self._built.add(path)
        return BUILT_FILE + path

    def _reads_of_note(self, kind: str, subject: str) -> Iterable[str]:
        if kind == "environment":
            return [ENVIRONMENT]
        if kind == "variable":
            return [VARIABLE + subject] if subject else []
        if kind == "file":
            return filter(None, [self._read_of(Path(subject))])
        path = self._path_of(Path(subject))
        if not path or kind == "reloaded":
            return []
        if any(map(Path(subject).is_relative_to, self._bin_folders)):
            return [self._look_in_the_output(Path(subject), lists=kind != "place")]
        if kind == "place" and path in self._code and not self._sees_files:
            return filter(None, [PLACE + path, self._read_of(Path(subject))])
        if kind == "place":
            return [PLACE + path]
        below = _folders_below(path, self._tree.under(path)) if kind == "folders" else ()
        return [FOLDER + folder for folder in (path, *below)]

    def _look_in_the_output(self, place: Path, *, lists: bool) -> str:
        """An absent place counts by the folder that it would lie in, since tests make up names for their files."""
        around = (place, *place.parents)
        found = next(each for each in around if each in self._bin_folders or self._build.backup_of(each).exists())
        return (BUILT_PLACE if found == place and not lists else BUILT_FOLDER) + self._path_of(found)

    def _inside(self, file: Path) -> str:
        """A path from pipeline.yaml, or nothing if it leads out of the workspace."""
        space = self._build.space
        return space.relative(file) if file.is_relative_to(space.top) else ""

    def _read_by_every_run(self) -> Iterator[str]:
        """What .NET reads for itself. Where access times show nothing, every file counts too."""
        build = self._build
        yield VARIABLE + _OF_THE_RUNTIME
        for project, assembly in zip(build.graph.tests, build.assemblies, strict=True):
            names = [f"{assembly.stem}.runtimeconfig.json", f"{assembly.stem}.{PLATFORM_CONFIG}"]
            if config := project.test_framework.config_file:
                names += [config, f"{assembly.stem}.{config}"]
            yield from (BUILT_FILE + build.space.relative(assembly.with_name(name)) for name in names)
            if project.reads_the_environment:
                yield from (ENVIRONMENT, *(VARIABLE + name for name in _OF_CONFIGURATION))
        if not self._sees_files:
            yield from (FILE + path for path in self._tree.files.keys() - self._code)
            files = (file for folder in self._bin_folders for file in folder.rglob("*.*"))
            unprobed = (file for file in files if not self._numbers_of(file))
            yield from filter(None, map(self._read_of, unprobed))

    @cached_property
    def _bin_folders(self) -> frozenset[Path]:
        return frozenset(Path(os.path.normpath(dll.parent)) for dll in self._build.assemblies)

    def _hash(self, read: str) -> str:
        """The hash of a built file or folder. No run can change its backup, or see that be read."""
        space, path = self._build.space, read.partition(":")[2]
        built = Path(os.path.normpath(space.root / path))
        if not built.is_relative_to(space.top):
            return ""
        backup = self._build.backup_of(built)
        place = backup if backup.exists() or self._build.backup_of(built.parent).exists() else built
        if read.startswith(BUILT_PLACE):
            return "file" if place.is_file() else "folder" if place.exists() else ""
        if read.startswith(BUILT_FOLDER):
            names = (entry.relative_to(place).as_posix() for entry in place.rglob("*"))
            return digest_of(sorted(name for name in names if not name.endswith(PROGRAM_SUFFIX)))
        self._built.add(path)
        if not place.is_file():
            return ""
        # A manifest may name a folder of the workspace, as JSON spells it or plainly.
        top = os.fsencode(space.top)
        return digest(place.read_bytes().replace(top.replace(b"\\", b"\\\\"), b"").replace(top, b""))


def _folders_below(folder: str, files: Iterable[str]) -> set[str]:
    found = set()
    for path in files:
        while (path := posixpath.dirname(path)) not in (folder, "") and path not in found:
            found.add(path)
    return found


def _remembered_reads(tree: Tree, target: Target, build: Build) -> set[str]:
    """The tree's files that builds have read in this workspace, for all that is still built there.

    A build that is up to date reads nothing, even if it was another target's that did the work.
    """
    path = build.space.top.with_name("read-by-builds.json")
    record = store.CachedRecord(path, dict[str, list[str]], version=1)
    by_target = record.load() or {}
    own = workspace.files_read(tree, build.space).union(by_target.get(target.name, ()))
    by_target[target.name] = sorted(own & tree.files.keys())
    record.save(by_target)
    foreign = foreign_folders(tree, build.graph)

    def is_anothers(path: str) -> bool:
        is_described = path.endswith(".cs") or is_msbuild_input(path)  # MSBuild has named ours
        return path.startswith(foreign) and (is_described or path not in own)

    return {path for paths in by_target.values() for path in paths if not is_anothers(path)}
