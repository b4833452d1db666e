from dataclasses import replace
from types import SimpleNamespace

import pytest
import toy_engine
from core.snapshots import from_scratch

from mutaflow.core.known_coverage import KeptDryRun, kept_dry_run
from mutaflow.model.footprints import Footprint
from mutaflow.model.mutants import Coverage, DiscoveredMutant, Discovery, Status, Verdict

FILES = {
    "lib": "def double(n):\n    return n * 2\ndef low(n):\n    return same(n) < 10\n",
    "lib_plain": "def same(n):\n    return n\n",
    "tests": "def test_double():\n    assert double(1) == 2\ndef test_low():\n    assert low(1)\n",
}
LOW = {"lib": FILES["lib"].replace("< 10", "<= 10")}


@pytest.fixture
def kept_after(tmp_path):
    """What is kept after these edits. `change` alters each previous record."""

    def kept(edits, sources_before=None, change=lambda record: record, members=()):
        _, before = from_scratch(tmp_path / "before", FILES, sources_before)
        model, after = from_scratch(tmp_path / "after", FILES | edits)
        mutants = [DiscoveredMutant(record.mutant, Coverage(), site=record.site) for record in after.records]
        units = after.recording.units.items()
        recorder = SimpleNamespace(units={name: unit._replace(members=members) for name, unit in units})
        return kept_dry_run(model, replace(before, records=list(map(change, before.records))), mutants, recorder)

    return kept


@pytest.mark.parametrize("edits", [LOW, {"lib_plain": "def same(n):\n    return +n\n"}])
def test_a_test_that_runs_no_edited_function_keeps_its_coverage(kept_after, edits):
    known = kept_after(edits).known
    assert known.tests == {"test_double"}
    assert known.coverage["0"].tests == {"test_double"}


def test_the_tests_that_a_dry_run_left_out_keep_their_footprints(kept_after):
    kept, ran = kept_after(LOW), {"test_low": Footprint(0b10110)}
    discovery = Discovery((), dict.fromkeys(["test_double", "test_low"]), ran)
    assert kept.completed(discovery).clean == {"": Footprint(), "test_double": Footprint(0b01001), **ran}


def test_nothing_is_kept_after_an_addition_that_any_test_may_come_to_run(kept_after):
    assert kept_after({"lib_plain": FILES["lib_plain"] + "def set_up():\n    pass\n"}) == KeptDryRun()


def test_nothing_is_kept_once_a_scan_may_find_old_code_that_it_used_to_pass_over(kept_after):
    assert kept_after({}, members=("a type with a new interface",)) == KeptDryRun()


def test_nothing_is_kept_after_an_edit_to_code_that_runs_once_for_all_tests(kept_after):
    assert kept_after(LOW, change=lambda record: record._replace(coverage=Coverage(every_test=True))) == KeptDryRun()


def test_nothing_is_kept_while_a_source_has_never_been_listed(kept_after):
    assert kept_after({}, sources_before=("lib",)) == KeptDryRun()


def test_nothing_is_kept_if_a_mutant_has_come_to_compile(kept_after):
    assert kept_after({}, change=lambda record: record._replace(verdict=Verdict(Status.COMPILE_ERROR))) == KeptDryRun()


def test_a_session_that_awaits_coverage_gets_it_before_its_dry_run(shop, monkeypatch):
    def uncovered(session):
        return [replace(found, coverage=Coverage()) for found in session.discovery.mutants]

    given = []
    monkeypatch.setattr(toy_engine.Session, "awaiting_coverage", property(uncovered))
    monkeypatch.setattr(toy_engine.Session, "discover", lambda self, known: given.append(known) or self.discovery)
    shop.edit("src/stock.toy", "10 - n", "-n + 10")
    shop.run("verify", expect=0)
    assert [known.tests for known in given] == [{"test_price"}]
