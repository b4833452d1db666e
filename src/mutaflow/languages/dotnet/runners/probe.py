"""A worker's probe: the mapped file through which its processes learn the mutant to switch on.

They record their coverage there too. helpers/ProbeMap holds the other side.
"""

import mmap
import os
import shutil
import struct
from enum import IntEnum
from pathlib import Path

from mutaflow.languages.dotnet import compiler
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.system.files import remove

PLACEHOLDER = "<the path of mutaflow's probe>".ljust(1024)
"""A string in the instrumented DLL. Each worker writes its own probe's path over it."""
NO_MUTANT = -1

_OUTSIDE = "outside"
_INT = struct.Struct("=i")
_HEADER_BYTES = 24
_WORD_BYTES = 8
_REACHED_IN_STATIC = 2


class _Field(IntEnum):
    """The header's fields, by their offsets."""

    MUTANT = 0
    RUN = 4
    IS_RECORDING = 8
    STALE_CODE_RAN = 12
    OUTSIDE_COPY_RAN = 16


class ProbeMap:
    def __init__(self, folder: Path, highest_id: int) -> None:
        self._assembly = compiler.compiled("Probe", require_dotnet().runtimes[0])
        remove(folder)
        (folder / _OUTSIDE).mkdir(parents=True)
        for place in (folder, folder / _OUTSIDE):
            shutil.copyfile(self._assembly, place / self._assembly.name)
        self.map_file = folder / "map"
        words = highest_id // _WORD_BYTES + 1
        self.map_file.write_bytes(bytes(_HEADER_BYTES + words * _WORD_BYTES))
        with self.map_file.open("r+b") as file:
            self._map = mmap.mmap(file.fileno(), 0)

    def attached(self, library: bytes, *, is_outside: bool = False) -> bytes:
        """The instrumented DLL, made to ask this probe. An outside copy also says that it ran."""
        folder = self.map_file.parent / (_OUTSIDE if is_outside else "")
        path = os.path.abspath(folder / self._assembly.name).encode("utf-16-le")
        placeholder = PLACEHOLDER.encode("utf-16-le")
        if len(path) > len(placeholder):
            raise Unsupported("the path of mutaflow's cache folder is too long")
        blanks = " ".encode("utf-16-le") * ((len(placeholder) - len(path)) // 2)
        return library.replace(placeholder, path + blanks)

    def begin(self, mutant: int, *, is_recording: bool, is_new_run: bool) -> None:
        """Switches a mutant on. In a new run, the libraries that earlier runs loaded are stale."""
        self._set(_Field.RUN, self._get(_Field.RUN) + is_new_run)
        self._set(_Field.MUTANT, mutant)
        self._set(_Field.IS_RECORDING, is_recording)
        self._set(_Field.STALE_CODE_RAN, False)
        if is_recording:
            self.drain()

    def drain(self) -> tuple[frozenset[int], frozenset[int]]:
        """The mutants reached since the last call, and those that a static initialiser reached."""
        marks = self._map[_HEADER_BYTES:]
        self._map[_HEADER_BYTES:] = bytes(len(marks))
        reached = frozenset(id_ for id_, mark in enumerate(marks) if mark)
        return reached, frozenset(id_ for id_ in reached if marks[id_] == _REACHED_IN_STATIC)

    @property
    def stale_code_ran(self) -> bool:
        return bool(self._get(_Field.STALE_CODE_RAN))

    @property
    def outside_copy_ran(self) -> bool:
        """Whether tests have ever run a copy of the library outside the worker's bin folders."""
        return bool(self._get(_Field.OUTSIDE_COPY_RAN))

    def close(self) -> None:
        self._map.close()

    def _get(self, field: _Field) -> int:
        return int(_INT.unpack_from(self._map, field)[0])

    def _set(self, field: _Field, value: int) -> None:
        _INT.pack_into(self._map, field, value)
