"""A worker's probe: the mapped file through which its processes learn the mutant to switch on.

They record their coverage and the units that run there too, and leave notes of what they read.
helpers/ProbeMap holds the other side.
"""

import mmap
import os
import re
import shutil
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from mutaflow.languages.dotnet import compiler
from mutaflow.languages.dotnet.compiler import Unsupported
from mutaflow.languages.dotnet.tools import require_dotnet
from mutaflow.model.footprints import bits_of
from mutaflow.system.files import remove

PLACEHOLDER = "<the path of mutaflow's probe>".ljust(1024)
"""A string in the instrumented DLL. Each worker writes its own probe's path over it."""
NO_MUTANT = -1

_OUTSIDE = "outside"
_NOTES = "notes"
_MARKED = re.compile(rb"[^\0]")
_AS_DIGITS = bytes.maketrans(b"\0\1", b"01")
_INT = struct.Struct("=i")
_HEADER_BYTES = 32
_WORD_BYTES = 8
_REACHED_IN_STATIC = 2


class _Field(IntEnum):
    """The header's fields, by their offsets."""

    MUTANT = 0
    RUN = 4
    IS_RECORDING = 8
    STALE_CODE_RAN = 12
    OUTSIDE_COPY_RAN = 16
    FIRST_UNIT = 20
    TURN = 24


class ProbeMap:
    def __init__(self, folder: Path, highest_id: int, units: Mapping[str, range]) -> None:
        """`units` has the numbers of each assembly's units. Their ids follow those of the mutants."""
        self._assembly = compiler.compiled("Probe", require_dotnet().runtimes[0])
        remove(folder)
        (folder / _OUTSIDE).mkdir(parents=True)
        (folder / _NOTES).mkdir()
        for place in (folder, folder / _OUTSIDE):
            shutil.copyfile(self._assembly, place / self._assembly.name)
        self.map_file = folder / "map"
        self._first_unit = highest_id + 1
        lines = (f"{name}\n{self._first_unit + numbers.start}\n" for name, numbers in units.items())
        (folder / "assemblies").write_text("".join(lines), "utf-8")
        words = (highest_id + sum(map(len, units.values()))) // _WORD_BYTES + 1
        self.map_file.write_bytes(bytes(_HEADER_BYTES + words * _WORD_BYTES))
        with self.map_file.open("r+b") as file:
            self._map = mmap.mmap(file.fileno(), 0)
        self._set(_Field.FIRST_UNIT, self._first_unit)

    def attached(self, library: bytes, *, is_outside: bool = False) -> bytes:
        """One of our DLLs, made to ask this probe. An outside copy also says that it ran."""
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
        self._set(_Field.TURN, self._get(_Field.TURN) + 1)
        self._take_marks()

    def drain(self) -> tuple[frozenset[int], frozenset[int]]:
        """The ids marked since the last call, and the mutants that a static initialiser reached."""
        marks = self._take_marks()
        reached = frozenset(found.start() for found in _MARKED.finditer(marks))
        return reached, frozenset(id_ for id_ in reached if marks[id_] == _REACHED_IN_STATIC)

    def split(self, ids: Iterable[int]) -> tuple[frozenset[int], int]:
        """The mutants among some drained ids, and the bits of the units among them."""
        first, listed = self._first_unit, list(ids)
        mutants = frozenset(id_ for id_ in listed if id_ < first)
        return mutants, bits_of(id_ - first for id_ in listed if id_ >= first)

    def take_units(self) -> int:
        """The bits of the units that have run, and that nobody has drained."""
        return int(b"0" + self._take_marks()[self._first_unit :][::-1].translate(_AS_DIGITS), 2)

    def take_notes(self) -> set[tuple[str, str]]:
        """The kind and the subject of each read that a process has noted since the last call."""
        notes = set()
        for file in self.map_file.with_name(_NOTES).iterdir():
            for note in file.read_bytes().decode("utf-8", "replace").split("\0")[:-1]:
                kind, _, subject = note.partition(":")
                notes.add((kind, subject))
            with suppress(PermissionError):  # on Windows, a thread that was left running may hold it
                file.unlink()
        return notes

    @property
    def stale_code_ran(self) -> bool:
        return bool(self._get(_Field.STALE_CODE_RAN))

    @property
    def outside_copy_ran(self) -> bool:
        """Whether tests have ever run a copy of the library outside the worker's bin folders."""
        return bool(self._get(_Field.OUTSIDE_COPY_RAN))

    def close(self) -> None:
        self._map.close()

    def _take_marks(self) -> bytes:
        marks = self._map[_HEADER_BYTES:]
        self._map[_HEADER_BYTES:] = bytes(len(marks))
        return marks

    def _get(self, field: _Field) -> int:
        return int(_INT.unpack_from(self._map, field)[0])

    def _set(self, field: _Field, value: int) -> None:
        _INT.pack_into(self._map, field, value)
