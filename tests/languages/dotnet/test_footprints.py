"""How what a worker saw becomes a footprint, and what the described units mean."""

from dataclasses import replace
from pathlib import Path

import pytest
from languages.dotnet.evaluated import TARGET, graph, project, suite
from languages.dotnet.workspace import write
from msgspec import structs

from mutaflow.core.changes import Changes
from mutaflow.languages.dotnet import layout
from mutaflow.languages.dotnet.build import Build
from mutaflow.languages.dotnet.footprints import Recording
from mutaflow.languages.dotnet.runners.workers import Observed
from mutaflow.languages.dotnet.units import DescribedUnit, ProbedAssembly, ProbedBuild
from mutaflow.system import workspace
from mutaflow.system.tree import Tree

LIBRARY = [
    DescribedUnit("Lib", "1"),
    DescribedUnit("Lib: A.Of()", "2", ("Lib", "Unprobed: B"), mutants=(7, 8), uses_statics=("Clock", "Log")),
    DescribedUnit("Lib: A.Of() / lambda 1", "3", mutants=(9,), calls=("Database",)),
]
TESTS = [DescribedUnit("T", "4"), DescribedUnit("T: ATests.Logs()", "5", sets_statics=("Log",))]
FILES = ("src/A.cs", "src/Index.cshtml", "src/Dockerfile", "tests/ATests.cs", "tests/data/deep/rows.csv")


def probed(library=LIBRARY):
    return ProbedBuild(ProbedAssembly(Path(), library), [ProbedAssembly(Path(), TESTS, holds_tests=True)])


def test_a_site_is_the_same_whatever_the_ids_and_changes_with_its_function_alone():
    sites = probed().sites
    renumbered = probed(
        [LIBRARY[0], structs.replace(LIBRARY[1], mutants=(1, 2)), structs.replace(LIBRARY[2], hash="new")]
    ).sites
    assert (renumbered["1"], renumbered["2"]) == (sites["7"], sites["8"])
    assert len({sites["7"], sites["8"], sites["9"], renumbered["9"]}) == 4


def test_a_static_of_another_is_state_only_if_the_users_code_sets_one_there():
    unit = probed().units["Lib: A.Of()"]
    assert (unit.state, unit.needs) == (("Log",), ("Lib",))


def test_only_a_function_that_may_scan_needs_the_attributes_of_the_librarys_declarations():
    units = probed([structs.replace(LIBRARY[0], members=("route",)), *LIBRARY[1:]]).units
    [scanned] = units["Lib: A.Of() / lambda 1"].needs
    assert (units[scanned].members, units["Lib"].members) == (("route",), ())
    assert scanned not in units["Lib: A.Of()"].needs


@pytest.mark.parametrize(("heads", "is_changed"), [("a new b", False), ("a", True), ("b a", True)])
def test_a_function_that_lists_types_changes_when_one_goes_or_moves(heads, is_changed):
    def units(heads):
        types = [DescribedUnit(head, "", head=head) for head in heads.split()]
        scan = DescribedUnit("Lib: Scan()", "", lists_declarations=True, runs_what_it_finds=True)
        return probed([*LIBRARY, *types, scan]).units

    changed = Changes(units("a b"), units(heads)).units
    assert ("Lib: Scan()" in changed, "Lib: A.Of()" in changed) == (is_changed, False)


PLAIN, RULE = DescribedUnit("New", "", head="new"), DescribedUnit("New", "", ("Old",), head="new")


@pytest.mark.parametrize(
    ("scan", "added", "is_changed"),
    [
        ({"needs": ("IRule",)}, RULE, True),
        ({"needs": ("IRule",)}, PLAIN, False),
        ({"needs": ("IRule",), "calls": ("Container",)}, RULE, False),
        ({"needs": ("Old",)}, PLAIN, True),
        ({"name": "Scan`1()"}, RULE, True),
        ({"name": "Scan(Type)"}, PLAIN, False),
        ({"lists_methods": True}, DescribedUnit("Old", "", ("IRule",), ("method",), head="old"), True),
        ({}, DescribedUnit("Old", "", ("IRule",), ("method",), head="old"), False),
    ],
)
def test_a_scan_that_only_looks_changes_with_an_addition_that_it_may_find(scan, added, is_changed):
    scan = DescribedUnit(**{"name": "Scan()", "hash": "", "lists_declarations": True, **scan})
    types = [DescribedUnit("IRule", "", head="rule"), DescribedUnit("Old", "", ("IRule",), head="old")]
    after = {unit.name: unit for unit in (*types, added)}.values()
    changes = Changes(probed([*LIBRARY, scan, *types]).units, probed([*LIBRARY, scan, *after]).units)
    assert (scan.name in changes.units) == is_changed


def test_tests_and_callers_of_packages_may_leave_state_unseen():
    assert probed().may_leave_unseen_state == 0b11100


def test_a_method_stands_for_its_lambdas_in_another_build():
    assert probed().with_lambdas(0b10010) == 0b10110


class Session:
    """A target whose build has read these files."""

    def __init__(self, folder, read_by_the_build=()):
        for path in FILES:
            write(folder / path)
        tree = Tree(folder)
        source = replace(project(TARGET.project, compiled=("src/A.cs",)), assembly="src/bin/Lib.dll")
        projects = graph(replace(suite(compiled=("tests/ATests.cs",)), assembly="tests/bin/T.dll"), source)
        space = workspace.sync(tree, "dotnet")
        for path in read_by_the_build:
            (space.root / path).read_bytes()
        files = layout.files_of(tree, TARGET, projects, {})
        self.root, self.build = space.root, Build(space, projects, {})
        self.recording = Recording(tree, TARGET, files, self.build, probed())
        workspace.forget_reads(tree, space)

    def reads(self, *files, notes=(), is_warm=False):
        notes = [(kind, name if kind == "variable" else str(self.root / name)) for kind, name in notes]
        return self.recording.footprint_of(Observed(0, [self.root / path for path in files], notes, is_warm)).reads


@pytest.fixture
def session(tmp_path):
    return Session(tmp_path)


def test_a_file_of_the_tree_counts_by_its_path_and_a_built_one_by_its_content(session):
    idle = ("tests/bin/T.pdb", "tests/bin/T.deps.json", "tests/bin/T.dll", "tests/bin/T.mutaflow.host.dll")
    reads = session.reads("tests/data/deep/rows.csv", "tests/bin/rows.csv", *idle)
    assert reads == {"file:tests/data/deep/rows.csv", "built:tests/bin/rows.csv"}


def test_a_built_file_has_the_same_hash_in_another_workspace(tmp_path):
    hashes = []
    for name, content in (("one", "a"), ("other", "a"), ("third", "b")):
        session = Session(tmp_path / name)
        write(session.root / "tests/bin/manifest.json", f"{session.root}/{content}".encode())
        hashes.append(session.recording.hash_of("built:tests/bin/manifest.json"))
    assert hashes[0] == hashes[1] != hashes[2]
    assert session.recording.hash_of("built:tests/bin/absent.json") == ""


def test_a_library_that_the_warm_host_loads_only_once_counts_for_all_runs(session):
    files, notes = ("tests/bin/Once.dll", "tests/bin/Fresh.dll"), [("reloaded", "tests/bin/Fresh.dll")]
    assert session.reads(*files) == {"built:tests/bin/Once.dll", "built:tests/bin/Fresh.dll"}
    assert session.reads(*files, notes=notes, is_warm=True) == {"built:tests/bin/Fresh.dll"}
    assert session.reads(notes=notes, is_warm=True) == {"built:tests/bin/Fresh.dll"}
    assert "built:tests/bin/Once.dll" in session.recording.shared().reads


def test_an_assembly_that_is_loaded_counts_even_if_nothing_of_it_runs(session):
    loaded = [session.root / "tests/bin/Lib.dll", session.root / "tests/bin/T.dll"]
    assert session.recording.footprint_of(Observed(0b10000, loaded)).code == 0b10001


def test_a_source_file_counts_as_text_only_if_a_clean_run_reads_it(session):
    assert session.reads("src/A.cs") == {"file:src/A.cs"}
    session.recording.is_dry_run = False
    assert session.reads("src/A.cs", "tests/ATests.cs") == {"file:src/A.cs"}


@pytest.mark.parametrize(
    ("note", "reads"),
    [
        (("variable", "FEE"), {"variable:FEE"}),
        (("environment", ""), {"environment"}),
        (("place", "tests/absent.txt"), {"place:tests/absent.txt"}),
        (("place", "tests/bin/data/rows.csv"), {"built-place:tests/bin/data/rows.csv"}),
        (("place", "tests/bin/data/made/up.txt"), {"built-folder:tests/bin/data"}),
        (("folder", "tests/data"), {"folder:tests/data"}),
        (("folders", "tests/data"), {"folder:tests/data", "folder:tests/data/deep"}),
        (("folder", "tests/bin/data"), {"built-folder:tests/bin/data"}),
        (("place", "/elsewhere"), set()),
    ],
)
def test_a_note_becomes_a_read(session, note, reads):
    write(session.build.backup_of(session.root / "tests/bin/data/rows.csv"))
    assert session.reads(notes=[note]) == reads


def test_what_a_build_has_read_still_counts_once_it_is_up_to_date(tmp_path):
    assert Session(tmp_path, ["src/A.cs", "src/Index.cshtml"]).recording.read_by_builds() == {"src/Index.cshtml"}
    assert Session(tmp_path).recording.read_by_builds() == {"src/Index.cshtml"}


def test_the_comments_of_a_project_count_once_a_run_reads_its_documentation(session):
    session.reads("tests/bin/Lib.xml")
    assert session.recording.read_by_builds() == {"src/A.cs"}


def test_every_file_counts_where_access_times_show_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "records_reads", lambda tree: False)
    session = Session(tmp_path)
    assert {"file:src/Dockerfile", "file:src/Index.cshtml"} < session.recording.shared().reads
    assert "file:src/A.cs" in session.reads(notes=[("place", "src/A.cs")])
