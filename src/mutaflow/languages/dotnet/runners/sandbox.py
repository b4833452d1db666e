"""Where the workers run tests, and how files are put back after each run.

Each worker has a sandbox: its own copy of each bin folder, its own temporary folder and its own
probe. The rest of the workspace is shared. A run that overlapped with a write there is done again,
alone.

The look that finds what a run wrote also finds what it read, by the files' access times.
"""

import os
import shutil
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.dotnet import built_copies, workspaces
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.projects import EvaluatedProject
from mutaflow.languages.dotnet.runners.probe import ProbeMap
from mutaflow.languages.dotnet.units import ProbedBuild
from mutaflow.system import workspace
from mutaflow.system.files import remove, write_atomically
from mutaflow.system.folder_state import FolderState
from mutaflow.system.tree import Tree

_COPY_MARK = "-mutaflow"


class Library(NamedTuple):
    """A build of the project's DLL, for a sandbox to hold."""

    content: bytes
    records: bool = False
    """Whether it has probes. The user's other assemblies then get theirs too."""
    marks_lambdas: bool = True
    """False if a lambda marks the method that holds it."""


class Restorable:
    """A folder that can be put back as it is now. `write_back` writes one of its files again."""

    def __init__(
        self,
        folder: Path,
        write_back: Callable[[str], None],
        skips: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.folder = folder
        self._write_back = write_back
        self._skips = skips
        self._state = FolderState(folder, skips)
        self._lock = threading.Lock()
        self._takes_reads = False
        self.looks = 0
        """How often it has been looked at."""
        self._last_read: dict[str, int] = {}
        """The look that last saw each file read."""

    def is_untouched(self) -> bool:
        with self._lock:
            is_untouched = self._state.is_untouched()
            self._note_reads(self._take_reads())
        return is_untouched

    def read_since(self, looks: int) -> list[Path]:
        """The files that later looks saw read. Of runs that overlap, each gets the reads of all."""
        with self._lock:
            return [self.folder / path for path, look in self._last_read.items() if look > looks]

    def put_back(self) -> list[Path]:
        """Restores the folder, and gives the paths that had been created, changed or deleted."""
        if self.is_untouched():
            return []
        self.folder.mkdir(parents=True, exist_ok=True)
        changed = self._state.remove_changes()
        for path in changed:
            if self._state.was_folder(path):
                (self.folder / path).mkdir(exist_ok=True)
            elif not self._state.is_new(path):
                self._write_back(path)
                self._note_reads([path])  # it may have been read before it was changed
        self.accept()
        return [self.folder / path for path in changed]

    def accept(self) -> None:
        """Takes the folder as it is now for the state to go back to, with no file read."""
        self._state = FolderState(self.folder, self._skips)
        self._take_reads()

    def watch_reads(self) -> None:
        """Makes each look take the reads since the last. Otherwise access times are left for others to see."""
        self._takes_reads = True
        self.accept()

    def _take_reads(self) -> list[str]:
        return self._state.take_reads() if self._takes_reads else []

    def _note_reads(self, paths: Sequence[str]) -> None:
        self.looks += 1
        self._last_read |= dict.fromkeys(paths, self.looks)


class WorkspaceFiles(Restorable):
    """A built workspace that can be put back, from the user's tree or a backup of the output."""

    def __init__(self, tree: Tree, build: Build, unwatched: Collection[Path] = ()) -> None:
        space = build.space
        self._tree = tree
        self._build = build
        self.close()
        assemblies = (space.root / project.assembly for project in build.graph.linked)
        for folder in {Path(os.path.normpath(assembly)).parent for assembly in assemblies}:
            if folder.is_dir() and folder.is_relative_to(space.top):
                shutil.copytree(folder, build.backup_of(folder), symlinks=True, dirs_exist_ok=True)
        skipped = {folder.relative_to(space.top).as_posix() for folder in unwatched}

        def skips(path: str) -> bool:
            return path in skipped or built_copies.is_never_built(path)

        super().__init__(space.top, self._write, skips)

    def watch_reads(self) -> None:
        """The reads so far are forgotten in such a way that the next sync keeps the copies."""
        workspace.forget_reads(self._tree, self._build.space)
        super().watch_reads()

    def close(self) -> None:
        shutil.rmtree(self._build.backup_of(self._build.space.top), ignore_errors=True)

    def _write(self, inside: str) -> None:
        """Writes a file again. One that the build made, and that has no backup, stays deleted.

        No runner reads such a file, and the next build makes it.
        """
        file = self._build.space.top / inside
        path = self._build.space.relative(file)
        if os.path.lexists(self._build.backup_of(file)):
            shutil.copy2(self._build.backup_of(file), file, follow_symlinks=False)
        elif path in self._build.overlay:
            file.write_bytes(self._build.overlay[path])
        elif path in self._tree.files:
            self._tree.copy(path, file)


class SharedWorkspace:
    """A built workspace, made ready for its workers' sandboxes."""

    def __init__(
        self,
        tree: Tree,
        build: Build,
        library: bytes,
        highest_id: int,
        workers: int,
        probed: ProbedBuild | None,
    ) -> None:
        """`library` is the instrumented DLL. With `probed`, the runs record their footprints."""
        self.build = build
        self.library = library = probed.library.file.read_bytes() if probed else library
        self.probed = probed
        self._highest_id = highest_id
        bin_folders = (Path(os.path.normpath(dll.parent)) for dll in build.assemblies)
        self.bin_folders = list(dict.fromkeys(bin_folders))
        self._remove_sandboxes()
        self._require_no_embedded_copy()
        found = built_copies.find(build.space, build.original, lambda path: path in tree.files)
        self.copies = found.same
        self.sandboxes = [Sandbox(self, worker) for worker in range(workers)]
        outside_copy = self.sandboxes[0].probe.attached(library, is_outside=True)
        built_copies.note_as_replaced(build.space, [*found.same, *found.other_builds])
        # A test that needs another build of the library now fails, and the command takes over.
        for file in (*found.same, *found.other_builds):
            remove(file)
        for file in self.copies:
            file.write_bytes(outside_copy)
        own_folders = [folder for sandbox in self.sandboxes for folder in sandbox.folders]
        self.files = WorkspaceFiles(tree, build, unwatched=own_folders)
        for file in self.copies:
            write_atomically(build.backup_of(file), outside_copy)
        if probed:
            self.files.watch_reads()

    def new_probe(self, worker: int) -> ProbeMap:
        folder = self.build.space.private / "probes" / str(worker)
        return ProbeMap(folder, self._highest_id, self.probed.numbers if self.probed else {})

    def close(self) -> None:
        for sandbox in self.sandboxes:
            sandbox.close()
        self.files.close()
        self._remove_sandboxes()

    def _require_no_embedded_copy(self) -> None:
        original, graph = self.build.original.read_bytes(), self.build.graph
        for project in graph.linked:
            file = self.build.space.root / project.assembly
            if project != graph.source and file.is_file() and original in file.read_bytes():
                raise Unsupported(f"{file.name} holds a copy of {self.build.original.name}")

    def _remove_sandboxes(self) -> None:
        for folder in self.bin_folders:
            for sibling in folder.parent.iterdir() if folder.parent.is_dir() else ():
                if sibling.name.startswith(folder.name + _COPY_MARK):
                    shutil.rmtree(sibling, ignore_errors=True)


class Sandbox:
    """One worker's folders. A bin folder's copy lies beside it, so relative paths still work."""

    def __init__(self, shared: SharedWorkspace, worker: int) -> None:
        self.build = shared.build
        self.temp = shared.build.space.temp / str(worker)
        self.scratch = shared.build.space.temp / f"{worker}-runner"
        """The folder of the runner's own files, such as a test platform's results."""
        self._shared = shared
        self._worker = worker
        suffix = f"{_COPY_MARK}{worker}"
        self._copies = {folder: Path(f"{folder}{suffix}") for folder in shared.bin_folders}
        self._installed: Library | None = None
        self._restorables: dict[Path, Restorable] = {}
        self._looks: dict[Path, int] = {}
        others = shared.probed.others if shared.probed else ()
        self._probed = {file.name: file for assembly in others for file in assembly.files}
        """The user's other assemblies that record, and their symbols."""
        for folder in (*self.folders, self.temp, self.scratch):
            remove(folder)
            folder.mkdir(parents=True)

    @property
    def folders(self) -> Sequence[Path]:
        return list(self._copies.values())

    @cached_property
    def probe(self) -> ProbeMap:
        return self._shared.new_probe(self._worker)

    @cached_property
    def instrumented(self) -> Library:
        return Library(self._shared.library, records=bool(self._shared.probed))

    @property
    def env(self) -> Mapping[str, str]:
        own_temp = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temp))
        return {**workspaces.env_of(self.build.space), **own_temp}

    def assembly_of(self, project: EvaluatedProject) -> Path:
        built = Path(os.path.normpath(self.build.space.root / project.assembly))
        return self._copies[built.parent] / built.name

    def holds(self, library: Library) -> bool:
        return self._installed == library

    def install(self, library: Library) -> None:
        """Replaces every copy of the project's DLL with this one. No process may have one open."""
        self._installed = library
        for built, copy in self._copies.items():
            if built not in self._restorables:
                backup = self.build.backup_of(built)
                shutil.copytree(backup, copy, symlinks=True, dirs_exist_ok=True)
                self._restorables[built] = Restorable(copy, self._writer(built))
            for file in self._shared.copies:
                if file.is_relative_to(built):
                    self._writer(built)(file.relative_to(built).as_posix())
            for name in self._probed:
                if (copy / name).exists():
                    self._writer(built)(name)
            self._restorables[built].watch_reads()

    def put_back(self) -> list[Path]:
        """Restores the sandbox, and gives the paths that differed, as the build names them.

        It raises OSError if a process holds a file.
        """
        self.temp.mkdir(parents=True, exist_ok=True)
        for path in self.temp.iterdir():
            remove(path)
        return [
            built / path.relative_to(restorable.folder)
            for built, restorable in self._restorables.items()
            for path in restorable.put_back()
        ]

    def take_reads(self) -> list[Path]:
        """The files that `put_back` has seen read since the last call, as the build names them."""
        read = []
        for built, restorable in self._restorables.items():
            files = restorable.read_since(self._looks.get(built, 0))
            read += [built / file.relative_to(restorable.folder) for file in files]
            self._looks[built] = restorable.looks
        return read

    def as_built(self, text: str) -> str:
        """The text, with the paths of this sandbox's folders changed to those of the build."""
        for built, copy in self._copies.items():
            text = text.replace(str(copy), str(built))
        return text

    def as_the_user_sees(self, text: str) -> str:
        return workspaces.as_the_user_sees(self.as_built(text), self.build.space)

    def close(self) -> None:
        with suppress(KeyError):
            vars(self).pop("probe").close()

    def _writer(self, built: Path) -> Callable[[str], None]:
        def write_back(inside: str) -> None:
            file = self._copies[built] / inside
            remove(file)
            if built / inside in self._shared.copies and self._installed:
                file.write_bytes(self.probe.attached(self._installed.content))
            elif inside in self._probed and self._installed and self._installed.records:
                file.write_bytes(self.probe.attached(self._probed[inside].read_bytes()))
            else:
                backup = self.build.backup_of(built / inside)
                shutil.copy2(backup, file, follow_symlinks=False)

        return write_back
