"""What the recorder's lines mean: for one run, for all runs, or not at all."""

import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import footprints
from mutaflow.languages.js.footprints import Record, Recording, parse_records
from mutaflow.languages.js.script import NPM_TEST
from mutaflow.languages.js.units import Piece, SplitCode, SplitFile
from mutaflow.model.footprints import numbers_in, union
from mutaflow.system.run import Run
from mutaflow.system.workspace import workspace

MAIN = "packages/app/src/main.js"
DATA = "packages/app/test/fixtures/README.md"
FILE = SplitFile("", (Piece(MAIN, "", 1), Piece(f"{MAIN}#a", "", 1), Piece(f"{MAIN}#f", "", 2)))


class Recorded:
    def __init__(self, tree):
        self.recording = Recording(Run(tree, 1), APP, SplitCode({MAIN: FILE}))
        self.space = workspace(tree, "any")
        self._usual = self.recording.shared().reads

    def run(self, *records, accessed=()):
        """Gives the units and the reads of a run."""
        paths = ("file", "place", "folder", "tree")
        absolute = [Record(what, str(self.space.root / of) if what in paths else of, by) for what, of, by in records]
        footprint = union(self.recording.footprints(self.space, absolute, accessed).values())
        names = list(self.recording.units)
        return {names[number].removeprefix(MAIN) for number in numbers_in(footprint.code)} | footprint.reads

    @property
    def shared(self):
        return self.recording.shared().reads - self._usual


@pytest.fixture
def recorded(tree_of, monkeypatch):
    monkeypatch.setattr(footprints, "script_of", lambda *_: NPM_TEST)
    return lambda files={}: Recorded(tree_of(MONOREPO | files))


@pytest.mark.parametrize(
    ("record", "own", "shared"),
    [
        (("ran", 1, "test"), {"", "#a"}, set()),
        (("text", "2", "test"), {"#f", "#the names of its parameters"}, set()),
        (("file", MAIN, "test"), {f"file:{MAIN}"}, set()),
        (("file", MAIN, "loader"), set(), set()),
        (("file", MAIN, "tool"), set(), set()),
        (("file", "shared/unused.js", "loader"), {"file:shared/unused.js"}, set()),
        (("file", DATA, "tool"), set(), {f"file:{DATA}"}),
        (("file", DATA, "setup"), set(), {f"file:{DATA}"}),
        (("file", DATA, "scanner"), set(), set()),
        (("file", "package.json", "tool"), set(), {"parsed:package.json"}),
        (("file", "package.json", "loader"), {"file:package.json"}, set()),
        (("file", "package-lock.json", "tool"), set(), set()),
        (("file", "absent.txt", "test"), {"place:absent.txt"}, set()),
        (("place", ".env", "tool"), set(), {"place:.env"}),
        (("place", "new.test.js", "tool"), set(), set()),
        (("folder", "shared", "tool"), set(), set()),
        (("tree", "packages/used", "test"), {"folder:packages/used", "folder:packages/used/dist"}, set()),
        (("file", "node_modules/a", "loader"), {"package:node_modules/a"}, set()),
        (("file", "node_modules/a", "tool"), set(), {"package:node_modules/a"}),
        (("variable", "FEE", "test"), {"variable:FEE"}, set()),
        (("variable", "TMPDIR", "test"), set(), set()),
    ],
)
def test_a_record_counts_for_its_run_or_for_all_or_not_at_all(recorded, record, own, shared):
    session = recorded()
    assert (session.run(record), session.shared) == (own, shared)


def test_a_file_that_is_served_counts_only_for_the_runs_that_load_it(recorded):
    session = recorded()
    assert session.run(("file", DATA, "tool"), ("file", DATA, "server")) == {f"file:{DATA}"}
    assert session.shared == set()


def test_a_read_that_only_an_access_time_shows_counts_for_all(recorded):
    session = recorded()
    session.run(("ran", 1, "test"), ("file", "README.md", "test"), accessed=[MAIN, DATA, "README.md"])
    assert session.shared == {f"file:{DATA}"}


def test_a_script_that_the_build_reads_counts_as_a_file_unless_tests_load_it(tree_of):
    script = SplitFile("", (Piece("shared/limits.js", "", 3),))
    tree = tree_of(MONOREPO)
    recording = Recording(Run(tree, 1), APP, SplitCode({MAIN: FILE, "shared/limits.js": script}))

    def files():
        return {read for read in recording.shared().reads if read.startswith("file:")}

    recording.add_build([MAIN, "shared/limits.js"])
    assert files() == {"file:shared/limits.js"}
    recording.footprints(workspace(tree, "any"), [Record("ran", 3, "test")])
    assert files() == set()


def test_all_packages_count_if_the_frameworks_own_was_not_seen_to_load(recorded, monkeypatch):
    launch = footprints.FrameworkLaunch("vitest", ("node",), "main.js", (), ".")
    monkeypatch.setattr(Recording, "_launches", [launch])
    blind, seeing = recorded(), recorded()
    seeing.run(("file", "node_modules/vitest", "tool"))
    for session in (blind, seeing):
        session.recording.settle({}, {})
    assert [footprints.ALL_PACKAGES in session.shared for session in (blind, seeing)] == [True, False]


@pytest.mark.parametrize(
    ("keys", "changes"),
    [({"version": "2", "eslintConfig": {}, "scripts": {}}, False), ({"type": "module"}, True), ({"babel": {}}, True)],
)
def test_a_manifest_counts_by_the_keys_of_resolvers_and_of_loaded_tools(recorded, keys, changes):
    def hashed(more):
        session = recorded({"package.json": MONOREPO["package.json"] | more})
        session.run(("file", "node_modules/@babel/core", "tool"))
        session.recording.settle({}, {})
        return session.recording.hash_of("parsed:package.json")

    assert (hashed({}) != hashed(keys)) == changes


def test_half_a_line_is_passed_over():
    assert parse_records(b'["ran",1,"test",null,null]\n["ran",2,"te') == [Record("ran", 1, "test")]


def test_a_new_file_that_could_load_in_a_modules_place_changes_it():
    def hashed(*paths):
        return SplitCode({MAIN: FILE}, [MAIN, *paths]).units()[MAIN].hash

    assert hashed() == hashed("packages/app/src/other.js") != hashed("packages/app/src/main.ts")


@pytest.mark.parametrize(("imports", "acts"), [((), True), (("./src/main.js",), False), (("@/main",), False)])
def test_a_new_module_acts_unless_an_import_accounts_for_it(imports, acts):
    module = SplitFile("", (Piece(MAIN, "", 1, acts=False),))
    importer = SplitFile("", (Piece("packages/app/a.js", "", 3),), imports)
    assert SplitCode({MAIN: module, "packages/app/a.js": importer}).units()[MAIN].acts == acts


@pytest.mark.parametrize(
    ("imports", "namespaces", "acts"), [(("./main",), (), False), (("./main",), ("./src",), True), ((), (), True)]
)
def test_a_new_exported_value_acts_if_some_code_takes_all_exports(imports, namespaces, acts):
    value = Piece(f"{MAIN}#a", "", 1, acts=False, exports_data=True)
    files = {
        MAIN: SplitFile("", (value,)),
        "packages/app/src/index.js": SplitFile("", (), imports, reexports=imports),
        "packages/app/a.js": SplitFile("", (), namespaces=namespaces),
    }
    assert SplitCode(files).units()[value.name].acts == acts
