from dataclasses import replace

import pytest
import toy_engine
from core.snapshots import from_scratch

from mutaflow.core.known_coverage import known_coverage
from mutaflow.languages.protocol import KnownCoverage
from mutaflow.model.mutants import Coverage, DiscoveredMutant

FILES = {
    "lib": "def double(n):\n    return n * 2\ndef low(n):\n    return n < 10\n",
    "lib_plain": "def same(n):\n    return n\n",
    "tests": "def test_double():\n    assert double(1) == 2\ndef test_low():\n    assert low(1)\n",
}


@pytest.fixture
def known_after(tmp_path):
    """What is known after these edits. `change` alters the previous records."""

    def known(edits, sources_before=None, change=lambda records: records):
        _, before = from_scratch(tmp_path / "before", FILES, sources_before)
        model, after = from_scratch(tmp_path / "after", FILES | edits)
        mutants = [DiscoveredMutant(record.mutant, Coverage()) for record in after.records]
        return known_coverage(model, replace(before, records=change(before.records)), mutants)

    return known


def test_a_test_that_runs_no_edited_function_keeps_its_coverage(known_after):
    known = known_after({"lib": FILES["lib"].replace("< 10", "<= 10")})
    assert known.tests == {"test_double"}
    assert known.coverage["0"].tests == {"test_double"}


def test_nothing_is_known_after_an_edit_to_a_function_whose_callers_no_mutant_recorded(known_after):
    assert known_after({"lib_plain": "def same(n):\n    return +n\n"}) == KnownCoverage()


def test_nothing_is_known_after_an_edit_to_code_that_runs_once_for_all_tests(known_after):
    def static(records):
        return [record._replace(coverage=Coverage(every_test=True)) for record in records]

    assert known_after({"lib": FILES["lib"].replace("< 10", "<= 10")}, change=static) == KnownCoverage()


def test_nothing_is_known_while_a_source_has_never_been_listed(known_after):
    assert known_after({}, sources_before=("lib",)) == KnownCoverage()


def test_nothing_is_known_if_unedited_code_has_a_mutant_that_it_lacked(known_after):
    assert known_after({}, change=lambda records: records[1:]) == KnownCoverage()


def test_a_session_that_awaits_coverage_gets_it_before_its_dry_run(shop, monkeypatch):
    def uncovered(session):
        return [DiscoveredMutant(found.mutant, Coverage()) for found in session.discovery.mutants]

    given = []
    monkeypatch.setattr(toy_engine.Session, "awaiting_coverage", property(uncovered))
    monkeypatch.setattr(toy_engine.Session, "discover", lambda self, known: given.append(known) or self.discovery)
    shop.edit("src/stock.toy", "10 - n", "-n + 10")
    shop.run("verify", expect=0)
    assert [known.tests for known in given] == [{"test_price"}]
