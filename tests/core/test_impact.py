"""Each condition of the impact rule, on footprints that are written by hand."""

from dataclasses import replace

import pytest
from core.worlds import World, covered_by, units

from mutaflow.core.impact import ImpactRule
from mutaflow.model.footprints import Unit
from mutaflow.model.mutants import Coverage, Status, Verdict

SHOP = World(
    units("price other far idle host") | units("a1 a2 setUpA", file="A") | units("b1", file="B"),
    {"A#1": "a1 price file:rates", "A#2": "a2 other", "A": "setUpA", "B#1": "b1 other", "": ""},
    shared="host",
)
KILL = SHOP.kill("A#1", "a1 setUpA price far file:rates")
SURVIVOR = SHOP.survivor("A#1", "a1 a2 setUpA price other far file:rates")
STATIC = Coverage(every_test=True)
NEW = units("new")


def rule_for(before, record, after, stale=()):
    return ImpactRule(before.snapshot(record), after.snapshot(), set(stale))


def kept(record, after, *, before=SHOP, stale=(), coverage=None, **now):
    current = record._replace(verdict=None, coverage=covered_by(coverage or record.coverage), **now)
    return rule_for(before, record, after, stale).kept(current)


@pytest.mark.parametrize("record", [KILL, SURVIVOR], ids=["a kill", "a survivor"])
class TestEveryVerdict:
    def test_is_kept_after_edits_to_what_it_never_ran_and_its_footprint_is_renumbered(self, record):
        after = SHOP.edited("idle").but(NEW)
        names = " ".join(
            name for name in [*SHOP.units, "file:rates"] if record.verdict.footprint.meets(SHOP.footprint(name))
        )
        assert kept(record, after) == replace(record.verdict, footprint=after.footprint(names))

    @pytest.mark.parametrize("unit", ["far", "setUpA", "host"])
    def test_is_lost_with_code_that_only_the_mutant_ran_with_its_set_up_and_with_shared_code(self, record, unit):
        assert not kept(record, SHOP.edited(unit))

    def test_is_lost_with_a_file_that_it_read_though_the_code_is_the_same(self, record):
        assert not kept(record, SHOP, stale=["file:rates"])
        assert kept(record, SHOP, stale=["file:other"])

    def test_is_lost_with_its_site(self, record):
        assert not kept(record, SHOP.but(NEW), site="elsewhere")

    @pytest.mark.parametrize("runs_it", ["A#1", "A#2", "A", ""])
    def test_is_lost_when_its_group_or_the_global_set_up_comes_to_run_an_addition(self, record, runs_it):
        gains = {runs_it: f"{SHOP.clean[runs_it]} new"}
        assert not kept(record, SHOP.but(NEW, gains))
        assert kept(record, SHOP.but(units("new", acts=False), gains))

    @pytest.mark.parametrize(("file", "is_kept"), [("", True), ("a.cs", False)], ids=["assembly", "function"])
    def test_is_kept_when_the_global_set_up_only_loads_an_assembly_that_ran_before(self, record, file, is_kept):
        needing = {"price": SHOP.units["price"]._replace(needs=("needed",))}
        before = replace(SHOP, units=SHOP.units | needing | units("needed", file=file))
        after = before.but(clean={"": f"{before.clean['']} needed"})
        assert bool(kept(record, after, before=before)) is is_kept

    def test_is_lost_when_its_test_finds_a_new_file(self, record):
        assert not kept(record, SHOP.but(clean={"A#1": "a1 price file:rates file:local-rates"}))

    @pytest.mark.parametrize("hides_memos", [False, True])
    def test_is_kept_when_a_hidden_memo_moves_to_its_group(self, record, hides_memos):
        before = SHOP.but(clean={"B#1": "b1 idle"}, hides_memos=hides_memos)
        after = before.but(clean={"A#1": "a1 price idle file:rates", "B#1": "b1"})
        assert bool(kept(record, after, before=before)) is hides_memos

    def test_is_kept_when_only_another_group_is_diverted(self, record):
        assert kept(record, SHOP.but(NEW, {"B#1": "b1 new"}))

    def test_is_lost_when_another_group_shows_that_code_which_only_the_mutant_ran_leads_to_an_addition(self, record):
        before = SHOP.but(clean={"B#1": "b1 far"})
        assert not kept(record, before.but(NEW, {"B#1": "b1 far new"}), before=before)

    def test_is_lost_with_an_import_that_acted(self, record):
        before = replace(SHOP.but(clean={"A": "setUpA idle"}), units=SHOP.units | {"setUpA": Unit("", order=("idle",))})
        assert not kept(record, before.but({"setUpA": Unit("")}, {"A": "setUpA"}), before=before)
        assert kept(record, before.but({"setUpA": Unit("")}), before=before)

    def test_with_no_footprint_is_kept_only_in_the_very_same_state(self, record):
        record = record._replace(verdict=replace(record.verdict, footprint=None))
        assert kept(record, SHOP)
        assert not kept(record, SHOP.edited("idle"))
        assert not kept(record, SHOP, stale=["file:other"])


class TestAKill:
    def test_is_kept_beside_a_new_test_and_the_suite_around_that(self):
        new_test = units("a3 describe", file="A")
        assert kept(KILL, SHOP.but(new_test, {"A#3": "a3 price", "A": "setUpA describe"}), coverage="A#1 A#3")

    def test_is_lost_if_a_new_test_comes_with_set_up_from_another_file(self):
        assert not kept(KILL, SHOP.but(units("a3", file="A") | NEW, {"A#3": "a3", "A": "setUpA new"}))

    def test_is_lost_if_a_new_test_comes_with_a_hook_for_its_class(self):
        added = units("a3 hook", file="A", is_marked=True)
        assert kept(KILL, SHOP.but(added, {"A#3": "a3", "A": "setUpA a3"}))
        assert not kept(KILL, SHOP.but(added, {"A#3": "a3", "A": "setUpA hook"}))

    @pytest.mark.parametrize(("file", "is_kept"), [("A", True), ("another project", False)])
    def test_is_lost_to_set_up_from_another_file_though_the_runner_names_no_files(self, file, is_kept):
        added = units("a3", file="A", is_marked=True) | units("new", file=file)
        now = SHOP.but(added, {"A#3": "a3 new", "A": "setUpA new"}).snapshot()
        now = replace(now, tests={key: replace(test, file=None) for key, test in now.tests.items()})
        assert bool(ImpactRule(SHOP.snapshot(KILL), now, set()).kept(KILL._replace(verdict=None))) is is_kept

    def test_is_lost_if_a_new_test_comes_with_a_file_that_other_groups_find_too(self):
        after = SHOP.but(units("a3", file="A"), {"A#3": "a3", "A": "setUpA file:local"})
        assert kept(KILL, after)
        assert not kept(KILL, after.but(clean={"B": "file:local"}))

    @pytest.mark.parametrize(("file", "is_kept"), [("scanned", False), ("A", True)])
    @pytest.mark.parametrize("first", ["new", "edited"])
    def test_is_lost_when_the_test_that_starts_its_application_runs_an_addition(self, first, file, is_kept):
        before = SHOP.but(clean={"A#1": "a1 far"})
        record, addition = before.kill("A#2", "a2 other far"), units("new", file=file)
        after = before.edited("a1").but(addition, {"A#1": "a1 far new"})
        if first == "new":
            after = before.but(addition | units("a0", file="A"), {"A#0": "a0 far new", "A#1": "a1"})
        assert bool(kept(record, after, before=before)) is is_kept

    @pytest.mark.parametrize("hides_memos", [False, True])
    def test_is_lost_when_a_new_test_elsewhere_fills_a_hidden_memo_with_an_addition(self, hides_memos):
        before = SHOP.but(clean={"B#1": "b1 far"}, hides_memos=hides_memos)
        after = before.but(NEW | units("b0", file="B"), {"B#0": "b0 far new", "B#1": "b1"})
        assert bool(kept(KILL, after, before=before)) is not hides_memos

    @pytest.mark.parametrize(
        ("first", "old", "is_kept"),
        [("A#0", "a1", False), ("A#2", "a1", True), ("A#0", "a1 far", True)],
        ids=["before it", "after it", "to fill a memo"],
    )
    def test_is_lost_to_a_new_test_that_assigns_state_which_its_killer_uses(self, first, old, is_kept):
        fee = units("other", state=("fee",)) | units("far", state=("fee",), assigns=("fee",))
        before = SHOP.but(fee, {"A#1": old})
        after = before.but(units("a0", file="A"), {"A#0": "a0 far", "A#1": "a1"})
        after = replace(after, clean={first: "", **after.clean})
        assert bool(kept(before.kill("A#2", "a2 other"), after, before=before)) is is_kept

    def test_is_kept_when_another_test_of_its_group_is_edited_and_runs_more(self):
        assert kept(KILL, SHOP.edited("a2").but(clean={"A#2": "a2 other idle"}))

    @pytest.mark.parametrize(
        ("before", "after", "is_kept"),
        [
            ("a1", "a1 far", False),
            ("a1 far", "a1", False),
            ("a1", "a1 other", True),
            ("a1", "a1 price", True),
        ],
        ids=["comes to write", "no longer writes", "writes as the killer does", "does not write"],
    )
    def test_is_lost_when_an_edited_test_before_its_killer_leaves_other_state(self, before, after, is_kept):
        world = SHOP.but(units("far other", writes=True), {"A#1": before})
        record = world.kill("A#2", "a2 other")
        assert bool(kept(record, world.edited("a1").but(clean={"A#1": after}), before=world)) is is_kept

    @pytest.mark.parametrize("writer", ["a0", "hook"])
    @pytest.mark.parametrize("comes_first", [False, True])
    def test_is_lost_to_a_new_test_that_writes_before_its_killer(self, writer, comes_first):
        added = units("a0 hook", file="A") | units(writer, file="A", writes=True)
        after = SHOP.but(added, {"A#0": "a0", "A": "setUpA hook"})
        if comes_first:
            after = replace(after, clean={"A#0": "a0", **after.clean})
        assert bool(kept(KILL, after)) is not comes_first

    def test_is_lost_when_its_control_runs_edited_code_that_the_mutant_had_skipped(self):
        assert not kept(SHOP.kill("A#2", "a2 setUpA"), SHOP.edited("other"))

    def test_is_lost_when_its_killer_has_gone_or_no_longer_reaches_it(self):
        assert not kept(KILL, SHOP.but(without="A#1"), coverage="A#2")
        assert not kept(KILL, SHOP.but(NEW), coverage="B#1")
        assert not kept(KILL, SHOP.but(NEW), coverage=replace(STATIC, groups=frozenset("B")))
        assert kept(KILL, SHOP.but(NEW), coverage=STATIC)

    @pytest.mark.parametrize("killer", ["B#1", ""], ids=["through state", "outside any test"])
    def test_by_no_covering_test_needs_those_to_run_as_they_did(self, killer):
        record = SHOP.kill(killer, "a1 price b1", coverage="A#1", status=Status.TIMEOUT)
        assert kept(record, SHOP.but(NEW))
        assert not kept(record, SHOP.but(NEW), coverage="A#2")
        assert not kept(record, SHOP.but(NEW, {"A#2": "a2 new"}))


class TestASurvivor:
    def test_is_lost_to_a_new_test_in_its_group_and_not_to_one_elsewhere(self):
        assert not kept(SURVIVOR, SHOP.but(NEW, {"A#3": "new"}))
        assert kept(SURVIVOR, SHOP.but(NEW, {"B#2": "new"}))

    def test_is_lost_when_an_unchanged_group_comes_to_reach_it(self):
        assert not kept(SURVIVOR, SHOP.but(NEW), coverage="A#1 B#1")

    def test_that_is_static_is_lost_to_a_new_test_in_any_group_that_may_load_it(self):
        after = SHOP.but(NEW, {"B#2": "new"})
        assert not kept(SURVIVOR._replace(coverage=STATIC), after)
        assert kept(SURVIVOR._replace(coverage=replace(STATIC, groups=frozenset("A"))), after)

    @pytest.mark.parametrize(("state", "is_kept"), [("cache", False), ("log", True)])
    def test_is_lost_to_an_edited_test_that_shares_state_with_its_group(self, state, is_kept):
        before = SHOP.but(units("price", state=("cache",)) | units("b1", state=(state,)))
        record = before.survivor("A#1", "a1 price")
        assert bool(kept(record, before.edited("b1"), before=before)) is is_kept

    @pytest.mark.parametrize("hides_memos", [False, True])
    def test_is_lost_to_a_new_test_that_shares_state_only_where_memos_are_hidden(self, hides_memos):
        before = SHOP.but(units("price", state=("cache",)), hides_memos=hides_memos)
        after = before.but(units("new", state=("cache",)), {"B#2": "new"})
        assert bool(kept(before.survivor("A#1", "a1 price"), after, before=before)) is not hides_memos

    def test_is_lost_to_a_new_test_that_shares_state_which_some_code_assigns(self):
        before = SHOP.but(units("price", state=("fee",)))
        after = before.but(units("new", state=("fee",), assigns=("fee",)), {"B#2": "new"})
        assert not kept(before.survivor("A#1", "a1 price"), after, before=before)

    def test_is_lost_when_a_test_that_shared_state_with_its_group_goes_or_no_longer_does(self):
        before = SHOP.but(units("price b1", state=("fee",)))
        record = before.survivor("A#1", "a1 price")
        assert not kept(record, before.but({"b1": Unit("edited")}), before=before)
        assert not kept(record, before.but(without="B#1 b1"), before=before)

    @pytest.mark.parametrize(("edited", "passed"), [("b1", {"A#1", "A#2"}), ("far", set())])
    def test_is_spared_its_unaffected_groups_unless_they_may_have_run_the_edit(self, edited, passed):
        record, after = SHOP.survivor("A#1 B#1", "a1 b1 far"), SHOP.edited(edited)
        request = rule_for(SHOP, record, after).run_for(record)
        assert request.passed == passed
        assert request.footprint_of_passed == after.footprint("a1 far" if passed else "")

    def test_is_spared_nothing_if_an_edited_test_shows_that_it_leads_to_an_addition(self):
        before = SHOP.but(clean={"B#1": "b1 far"})
        after = before.edited("b1").but(NEW, {"B#1": "b1 far new"})
        assert not rule_for(before, SURVIVOR, after).run_for(SURVIVOR).passed


def test_a_mutant_that_is_no_longer_ignored_is_tested():
    assert not kept(KILL._replace(verdict=Verdict(Status.IGNORED)), SHOP)


def test_a_stale_kill_is_tried_first_against_its_killer():
    assert rule_for(SHOP, KILL, SHOP.edited("price")).run_for(KILL._replace(site="edited")).first == ("A#1",)


@pytest.mark.parametrize(("files", "is_followed"), [(["old.cs"], True), (["old.cs", "copy.cs"], False)])
def test_a_mutant_is_followed_out_of_a_deleted_file_unless_it_has_a_twin(files, is_followed):
    previous = SHOP.snapshot(*(KILL._replace(mutant=replace(KILL.mutant, file=file)) for file in files))
    rule = ImpactRule(previous, SHOP.but(NEW).snapshot(), set())
    assert bool(rule.kept(KILL._replace(verdict=None))) is is_followed


def test_what_kept_verdicts_share_stays_watched_though_this_run_did_not_read_it():
    before, after = replace(SHOP, shared="host file:config"), SHOP.but(NEW, shared="")
    watching = rule_for(before, KILL, after).with_what_is_shared(after.snapshot())
    assert watching.recording.shared == after.footprint("host file:config")
