"""Turns what helpers/recorder.cjs wrote during a run into footprints.

A read counts for the run that made it if a test made it, or a loader that starts afresh each time.
What a framework reads for itself may serve many runs, so it counts for all of them.
docs/internals/footprints.md has the rules.
"""

import json
import os
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from mutaflow.languages.js import installed
from mutaflow.languages.js.build import install_version, installation_for, packages_hash
from mutaflow.languages.js.layout import ALL_PACKAGES, layout_of, script_lines
from mutaflow.languages.js.projects import LOCK_FILES, MANIFEST, SCRIPTS, parsed_value
from mutaflow.languages.js.references import is_setting
from mutaflow.languages.js.script import FrameworkLaunch, script_of
from mutaflow.languages.js.tools import NODE_MODULES
from mutaflow.languages.js.units import COMPILED_IN, PARAMETERS, SplitCode
from mutaflow.languages.paths import folder_of, folders_above
from mutaflow.languages.runner import OUTSIDE_TESTS, SuiteFootprints
from mutaflow.model.config import Target
from mutaflow.model.footprints import (
    ENVIRONMENT,
    FILE,
    FOLDER,
    PLACE,
    VARIABLE,
    Footprint,
    Units,
    bits_of,
    numbers_in,
    union,
)
from mutaflow.system import reaper, secrets
from mutaflow.system.files import digest
from mutaflow.system.run import Memo, Run, until_refresh
from mutaflow.system.workspace import Workspace, records_reads

PACKAGE = "package:"
"""An installed package, by its folder."""
PARSED = "parsed:"
"""A JSON or YAML file that a tool has read as its settings. Its layout and comments do not count."""
LAUNCHES = "the arguments and variables that the test script sets"

_KEYS_OF_RESOLVERS = ("name", "type", "main", "module", "browser", "exports", "imports")
"""The keys of package.json by which modules are found. A tool's own key is named like the tool."""
_SET_BY_US = re.compile(
    rf"(npm|pnpm)_.*|MUTAFLOW_.*|{reaper.VARIABLE}|PATH|PWD|INIT_CWD|TMPDIR|TE?MP|(NO_|FORCE_)?COLOR|EDITOR|NODE",
    re.IGNORECASE,
)
"""The variables that mutaflow or a package manager sets, whatever the user's own values are."""


class Reader(StrEnum):
    TEST = "test"
    """A test, or the code that it runs."""
    SETUP = "setup"
    """The user's code in a driver that stays up, such as a config or a global set-up."""
    LOADER = "loader"
    """A module loader that reads each module anew for each run."""
    SERVER = "server"
    """Vite, on behalf of a test file. It reads a module once, and its graph says who loads it."""
    TOOL = "tool"
    """The framework, a resolver or a compiler."""
    SCANNER = "scanner"
    """A framework's index, which reads every script that there is."""


class Record(NamedTuple):
    """One line of the recorder."""

    what: str
    """`ran`, `text` (of functions), `file`, `place`, `folder`, `tree`, `variable`, `environment`,
    or `unseen` if code ran in a process before the recorder started there."""
    subject: str | int
    """A probe's number, several of those with commas, an absolute path, or a variable's name."""
    reader: str
    file: str | None = None
    """The test file that was running, if that is known."""
    test: str | None = None


Place = tuple[str | None, str | None]
"""A test file's absolute path and a test's name, as far as they are known."""


@dataclass
class _Gathered:
    code: set[int] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)

    @property
    def footprint(self) -> Footprint:
        return Footprint(bits_of(self.code), frozenset(self.reads))


@dataclass(frozen=True)
class Learnt:
    """What a recording has seen that belongs to no one run. A later one needs it, if it leaves runs out."""

    units: frozenset[str]
    reads: frozenset[str]
    shared: Sequence[str]
    """Those reads, and the ones that stand for the files that tools have read."""
    read_by_tools: frozenset[str]
    served: frozenset[str]
    packages: frozenset[str]
    fired: frozenset[str | int]
    root: str


def parse_records(data: bytes) -> list[Record]:
    """The whole lines. A process that was killed may have left half of one."""
    lines = dict.fromkeys(line for line in data.splitlines() if line.startswith(b'["') and line.endswith(b"]"))
    return [Record(*record) for record in json.loads(b"[" + b",".join(lines) + b"]")]


class Recording:
    """A `Recorder`. The runners of all workers give it their records."""

    def __init__(self, run: Run, target: Target, code: SplitCode) -> None:
        self.code = code
        self.units: Units = code.units()
        self._run = run
        self._tree = run.tree
        self._target = target
        self._numbers = {name: number for number, name in enumerate(self.units)}
        self._files_of_units = [unit.file for unit in self.units.values()]
        self._by_probe = {
            probe: [self._numbers[name] for name in names] for probe, names in code.units_by_probe().items()
        }
        self._lock = threading.Lock()
        self._shared = _Gathered({self._numbers[COMPILED_IN]}, {LAUNCHES, f"{VARIABLE}NODE_OPTIONS"})
        self._read_by_tools: set[str] = set()
        self._ever_fired: set[str | int] = set()
        self._built_from: set[str] = set()
        self._served: set[str] = set()
        self._loaded_packages: set[str] = set()
        self._names_of_tools: frozenset[str] = frozenset()
        self._root = Path()

    # What runners call

    def footprints(
        self, space: Workspace, records: Sequence[Record], accessed: Iterable[str] = ()
    ) -> dict[Place, Footprint]:
        """The footprint of each place of one run. `accessed` has the files whose times show a read."""
        places: dict[Place, _Gathered] = defaultdict(_Gathered)
        fired = {record.subject for record in records if record.what == "ran"}
        seen = set()
        with self._lock:
            self._root = space.root
            self._ever_fired |= fired
            for what, subject, reader, file, test in records:
                is_shared = reader in (Reader.SETUP, Reader.TOOL)
                into = self._shared if is_shared else places[file, test]
                if what == "ran":
                    into.code.update(self._by_probe.get(int(subject), ()))
                elif what == "text":
                    self._add_text(into, [int(probe) for probe in str(subject).split(",") if probe], fired)
                elif what == "unseen":
                    into.code.update(range(len(self.units)))
                    into.reads.update((ENVIRONMENT, ALL_PACKAGES))
                elif what == "environment":
                    into.reads.add(ENVIRONMENT)
                elif what == "variable":
                    into.reads.update(self._reads_of_variable(str(subject)))
                else:
                    path = _path_in(space, str(subject))
                    seen.add(path if what == "file" else None)
                    into.reads.update(self._reads_of(what, path, reader, str(subject)))
            self._add_unseen_reads(set(accessed) - seen)
        return {place: gathered.footprint for place, gathered in places.items()}

    def add_build(self, accessed: Collection[str]) -> None:
        """Notes the files that `buildCommand` read. The probes in its output stand for the sources."""
        with self._lock:
            self._read_by_tools.update(accessed)
            self._built_from.update(self.code.files.keys() & accessed)
            self._built_from.difference_update(layout_of(self._run, self._target).sources)

    def settle(self, clean: Mapping[str, Footprint], lines: Mapping[str, int]) -> None:
        """Takes in the dry run, and checks each observer. What one cannot see counts for all."""
        names = list(self.units)

        def of_test_files(places: Iterable[str]) -> set[str]:
            ran = numbers_in(union(clean[place] for place in places).code)
            return {names[number] for number in ran if self._files_of_units[number] in clean}

        set_up = clean.keys() & {OUTSIDE_TESTS, *self._tree.files}
        self.units = self.code.units(of_test_files(clean.keys() - set_up), of_test_files(set_up), lines)
        loaded = set(map(installed.name_of, self._loaded_packages))
        self._names_of_tools = frozenset(part for name in loaded for part in name.lstrip("@").split("/"))
        if any(launch.row.packages and loaded.isdisjoint(launch.row.packages) for launch in self._launches):
            self._shared.reads.add(ALL_PACKAGES)
        layout = layout_of(self._run, self._target)
        if not records_reads(self._tree):
            self._read_by_tools.update(self._tree.files.keys() - layout.code)
        self._read_by_tools.update(path for path in layout.build_inputs if path.endswith(MANIFEST))
        scripts = " ".join(script_lines(installation_for(self._run, self._target).packages))
        self._shared.reads.update(VARIABLE + name for name in re.findall(r"(?:\$\{?|%)(\w+)", scripts))

    def for_the_policy(self, clean: Iterable[Footprint]) -> SuiteFootprints:
        """A kill rests on the earlier tests' own code, and on the functions through which they write."""
        footprints = SuiteFootprints.of(self.units, layout_of(self._run, self._target).sources, clean)
        writers = bits_of(self._numbers[name] for name in self.code.writers)
        return replace(footprints, outside_sources=footprints.outside_sources | writers)

    def has_seen(self, path: str, footprint: Footprint) -> bool:
        """Whether a footprint shows that this module was loaded."""
        if path in self._numbers:
            return bool(footprint.code >> self._numbers[path] & 1)
        return FILE + path in footprint.reads or path not in self._tree.files

    def learnt(self) -> Learnt:
        shared, names = self.shared(), list(self.units)
        with self._lock:
            return Learnt(
                frozenset(names[number] for number in self._shared.code),
                frozenset(self._shared.reads),
                sorted(shared.reads),
                frozenset(self._read_by_tools),
                frozenset(self._served),
                frozenset(self._loaded_packages),
                frozenset(self._ever_fired.intersection(self._by_probe)),
                str(self._root),
            )

    def take_in(self, learnt: Learnt) -> None:
        """Takes over from an earlier recording, whose runs or processes are still relied on."""
        with self._lock:
            self._shared.code.update(self._numbers[name] for name in learnt.units if name in self._numbers)
            self._shared.reads |= learnt.reads
            self._read_by_tools |= learnt.read_by_tools
            self._served |= learnt.served
            self._loaded_packages |= learnt.packages
            self._ever_fired |= learnt.fired
            if self._root == Path():
                self._root = Path(learnt.root)

    def files_in(self, footprint: Footprint) -> set[str]:
        """The files whose code a footprint has executed, or whose text it has read."""
        read = (read.removeprefix(FILE) for read in footprint.reads if read.startswith(FILE))
        return {*read, *(self._files_of_units[number] for number in numbers_in(footprint.code))}

    # What the core asks

    def shared(self) -> Footprint:
        with self._lock:
            reads = set(filter(None, map(self._read_by_a_tool, self._read_by_tools)))
            return self._shared.footprint | Footprint(0, frozenset(reads))

    def read_by_builds(self) -> Collection[str]:
        return {read.removeprefix(PARSED) for read in self.shared().reads if read.startswith(PARSED)}

    def hash_of(self, read: str) -> str:
        installation = installation_for(self._run, self._target)
        if read.startswith(PACKAGE):
            path = read.removeprefix(PACKAGE)
            compute = partial(installed.hash_of_package, self._tree, installation.packages, self._root, path)
            return _hashes_of_packages(self._run, self._target).get(self._root / path, compute)
        if read.startswith(PARSED):
            path = read.removeprefix(PARSED)
            value = parsed_value(self._tree, path)
            if posixpath.basename(path) == MANIFEST and isinstance(value, dict):
                keys = {*_KEYS_OF_RESOLVERS, *self._names_of_tools}.intersection(value)
                value = [[key, value[key]] for key in sorted(keys)]
            return digest(json.dumps(value, default=str))  # the order of `exports` counts
        if read == LAUNCHES:
            return digest(secrets.masked(json.dumps(list(map(_effect_of, self._launches)))))
        return packages_hash(installation)

    # The rules

    def _reads_of(self, what: str, path: str | None, reader: str, absolute: str) -> list[str]:
        """The reads for one use of `fs`. `path` is None for a file outside the tree's copy."""
        if path is None:
            return [ALL_PACKAGES] if what == "file" and _is_installed(absolute) else []
        if NODE_MODULES in path.split("/"):
            if re.match(r"\.(vite|cache|bin)", installed.name_of(path)):
                return []
            self._loaded_packages.add(path)
            return [PACKAGE + path]
        if reader == Reader.SCANNER or ".git" in path.split("/"):
            return []
        is_a_file = path in self._tree.files
        if reader == Reader.TOOL:
            if is_a_file and what == "file":
                self._read_by_tools.add(path)
            # Units show a new script, and a framework lists folders only to find scripts.
            is_absent = not is_a_file and path not in self._folders and what in ("file", "place")
            may_be_settings = "." in posixpath.basename(path) and not path.endswith(SCRIPTS)
            return [PLACE + path] if is_absent and may_be_settings else []
        if reader == Reader.SERVER:
            self._served.add(path)
        if what == "file" and is_a_file:
            is_seen_by_probes = reader in (Reader.LOADER, Reader.SERVER) and path in self.code.files
            return [] if is_seen_by_probes else [FILE + path]
        if what == "folder":
            return [FOLDER + path]
        if what == "tree":
            below = {folder for file in self._tree.under(path) for folder in folders_above(file)}
            return [FOLDER + folder for folder in {path, *below} if path == "." or f"{folder}/".startswith(f"{path}/")]
        return [PLACE + path]

    def _reads_of_variable(self, name: str) -> list[str]:
        if name.startswith("npm_package_"):
            return [FILE + installation_for(self._run, self._target).packages.project.manifest]
        return [] if _SET_BY_US.fullmatch(name) else [VARIABLE + name]

    def _read_by_a_tool(self, path: str) -> str | None:
        """The read that every run rests on if a tool has read this file."""
        name = posixpath.basename(path)
        if path in self._built_from and self.code.files[path].pieces[0].probe not in self._ever_fired:
            return FILE + path  # no test loads it, so the build may have run it
        if path in self.code.files or name in LOCK_FILES:
            return None
        if is_setting(path, {folder_of(path)}) and not name.endswith(SCRIPTS):
            return PARSED + path
        return None if path in self._served else FILE + path

    def _add_unseen_reads(self, paths: Iterable[str]) -> None:
        """Adds the files that native code or a process without Node has read, for whichever run."""
        for path in self._tree.files.keys() & set(paths) - self._read_by_tools:
            file = self.code.files.get(path)
            if file and file.pieces[0].probe in self._ever_fired:
                continue
            if is_setting(path, {folder_of(path)}) and not file:
                self._read_by_tools.add(path)
            else:
                self._shared.reads.add(FILE + path)

    def _add_text(self, into: _Gathered, probes: Sequence[int], fired: Collection[str | int]) -> None:
        """Adds a function whose text was taken. Unless it ran here, all of it may have run elsewhere."""
        has_run = any(probe in fired for probe in probes[:1])
        for probe in probes[:1] if has_run else probes:
            for number in self._by_probe.get(probe, ()):
                into.code.update((number, self._numbers[self._files_of_units[number] + PARAMETERS]))

    @cached_property
    def _folders(self) -> set[str]:
        return {".", *(folder for path in self._tree.files for folder in folders_above(path))}

    @property
    def _launches(self) -> Sequence[FrameworkLaunch]:
        return script_of(self._run, self._target).launches


@until_refresh
def _hashes_of_packages(run: Run, target: Target) -> Memo[Path, str]:
    """A process that waits for edits keeps them for as long as the install is the same."""
    if not run.residents.outlive_edits:
        return Memo()
    version = install_version(run, installation_for(run, target)), run.tree.digest(run.tree.under("patches"))
    key = PACKAGE, target.name
    with run.residents.using(key, version, lambda: nullcontext(Memo[Path, str]()), runs_tests=False) as hashes:
        return hashes


def _path_in(space: Workspace, absolute: str) -> str | None:
    """The path by which the user knows a file, or None if it lies outside the copy of the tree."""
    if absolute.startswith(f"{space.root}{os.sep}"):
        return absolute[len(str(space.root)) + 1 :].replace(os.sep, "/")
    return space.relative(absolute) if Path(absolute).is_relative_to(space.top) else None


def _is_installed(absolute: str) -> bool:
    """Whether a file outside the tree's copy belongs to a package. links.py puts some beside it."""
    return not {NODE_MODULES, "outside"}.isdisjoint(Path(absolute).parts)


def _effect_of(launch: FrameworkLaunch) -> object:
    """What a launch does to the tests, without this machine's paths."""
    env = {name: value for name, value in sorted(launch.env.items()) if not _SET_BY_US.fullmatch(name)}
    return [launch.framework, launch.node[1:], launch.args, launch.cwd, env]
