"""Which test files the next dry run may leave out."""

import shutil
from dataclasses import replace

import pytest
from js_projects import APP, MONOREPO

from mutaflow.core.ledger import Ledger
from mutaflow.languages.js import dry_run_memory
from mutaflow.languages.js.dry_run_memory import DryRunMemory, completed
from mutaflow.languages.js.footprints import Recording
from mutaflow.languages.js.runners.driver import DriverReport, MutantHit, ReportedTest
from mutaflow.languages.js.runners.framework import LaunchResult, Warmth
from mutaflow.languages.js.units import Piece, SplitCode, SplitFile
from mutaflow.languages.runner import Ending, RunResult
from mutaflow.model.footprints import Footprint, bits_of
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Mutant
from mutaflow.model.text import Location, Position
from mutaflow.system.run import Run

SOURCE, DATA = "packages/app/src/main.js", "packages/app/test/fixtures/README.md"
MODULE = Piece(SOURCE, "module", 1)
ONE, TWO = Piece("one", "1", 2, sites={"m1": "in one"}), Piece("two", "2", 3, sites={"m2": "in two"})
REPORT = DriverReport((ReportedTest("a.js", "one"), ReportedTest("b.js", "two")), ("a.js", "b.js"))
HITS = [MutantHit("m1", "a.js", "one"), MutantHit("m2", "b.js", "two")]


@pytest.fixture
def memory_of(tree_of, monkeypatch):
    monkeypatch.setattr(dry_run_memory, "runner_version", lambda run, target: "")  # it would run the test script

    def make(pieces=(MODULE, ONE, TWO), files=MONOREPO, read_by_tools=()):
        run = Run(tree_of(files), 1)
        Ledger(run, APP.name).folder.mkdir(parents=True, exist_ok=True)
        recording = Recording(run, APP, SplitCode({SOURCE: SplitFile("", pieces)}))
        recording.add_build(read_by_tools)
        place = Location(Position(1, 1), Position(1, 2))
        ids = [mutant for piece in pieces for mutant in piece.sites]
        mutants = [DiscoveredMutant(Mutant(each, SOURCE, place, "Toy", ""), Coverage()) for each in ids]
        return DryRunMemory(run, APP, recording, mutants), list(recording.units), Ledger(run, APP.name).folder

    return make


def remember(memory_of, meanwhile=lambda ledger: None, **changes):
    memory, names, ledger = memory_of()
    footprints = {
        ("a.js", "one"): Footprint(bits_of(map(names.index, (SOURCE, "one")))),
        ("b.js", "two"): Footprint(bits_of(map(names.index, (SOURCE, "two"))), frozenset({f"file:{DATA}"})),
    }
    launch = replace(LaunchResult(RunResult(Ending.PASSED), REPORT, HITS, footprints=footprints), **changes)
    with memory.keeping([launch], {"a.js": Warmth.CLEAN, "b.js": Warmth.COLD}):
        meanwhile(ledger)


@pytest.mark.parametrize(
    ("edit", "stale"),
    [
        pytest.param({}, [], id="nothing"),
        pytest.param({"pieces": (MODULE, replace(ONE, hash="new"), TWO)}, ["a.js"], id="a function"),
        pytest.param({"pieces": (MODULE, ONE)}, ["b.js"], id="a function goes"),
        pytest.param({"pieces": (MODULE, ONE, TWO, Piece("three", "3", 4))}, [], id="a function comes"),
        pytest.param({"files": {DATA: "new"}}, ["b.js"], id="a file that was read"),
        pytest.param(
            {"pieces": (MODULE, replace(ONE, sites={**ONE.sites, "m3": "more"}), TWO)}, ["a.js"], id="a mutant comes"
        ),
        pytest.param(
            {"pieces": (MODULE, ONE, TWO, Piece("call", "", 1, is_statement=True))},
            ["a.js", "b.js"],
            id="a statement comes",
        ),
    ],
)
def test_a_file_runs_again_if_anything_that_it_ran_or_read_has_changed(memory_of, edit, stale):
    remember(memory_of)
    [kept] = memory_of(**edit)[0].recall()
    assert kept.stale_files == stale


def test_nothing_is_kept_in_another_time_zone(memory_of, monkeypatch):
    remember(memory_of)
    monkeypatch.setenv("TZ", "Pacific/Chatham")
    assert not memory_of()[0].recall()


def test_nothing_is_kept_after_an_edit_to_settings_that_a_tool_found_in_a_subfolder(memory_of):
    settings = "packages/app/src/tsconfig.json"
    memory, *_ = memory_of(files={**MONOREPO, settings: {}}, read_by_tools=[settings])
    with memory.keeping([LaunchResult(RunResult(Ending.PASSED), REPORT, HITS)], {}):
        pass

    assert memory_of()[0].recall()
    assert not memory_of(files={settings: {"compilerOptions": {"useDefineForClassFields": False}}})[0].recall()


def test_what_is_kept_follows_the_new_ids_and_numbers_and_a_cold_file_gets_another_try(memory_of):
    remember(memory_of)
    memory, names, _ = memory_of((MODULE, replace(TWO, sites={"m9": "in two"}), replace(ONE, hash="new")))

    [kept] = memory.recall()
    fresh = LaunchResult(RunResult(Ending.PASSED), DriverReport(REPORT.tests[:1], ("a.js",)), HITS[:1])
    whole = completed(kept.result, fresh)

    assert (whole.report, whole.hits) == (REPORT, [MutantHit("m9", "b.js", "two"), HITS[0]])
    assert whole.footprints["b.js", "two"].code == bits_of(map(names.index, (SOURCE, "two")))
    assert kept.warmth == {"a.js": Warmth.CLEAN}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"report": replace(REPORT, shares_memory=True)}, id="the files share memory"),
        pytest.param({"result": RunResult(Ending.PASSED, files=("out.txt",))}, id="the tests write files"),
        pytest.param({"hits": [MutantHit("m1", None, None)]}, id="a child process runs the sources"),
        pytest.param({"meanwhile": shutil.rmtree}, id="the ledger was dropped"),
    ],
)
def test_nothing_is_kept(memory_of, change):
    remember(memory_of)
    remember(memory_of, **change)
    assert not memory_of()[0].recall()
