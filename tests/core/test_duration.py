from unittest import mock

from core.records import result
from toy import Toy

from mutaflow.core.duration import OPENING_SAMPLE, Timekeeper
from mutaflow.languages import ENGINES
from mutaflow.model.events import DurationForeseen, MutantDecided, MutantsSelected, Phase, PhaseBegan
from mutaflow.pipeline.printing import Printer
from mutaflow.pipeline.projects import open_project


class Clocked:
    """A timekeeper whose clock moves only when it is told to."""

    def __init__(self):
        self.now, self.foreseen = 0, []
        self.keeper = Timekeeper(self._hear, lambda: self.now)

    def test(self, mutants, seconds_each, target="a"):
        self.keeper(PhaseBegan(Phase.DISCOVERING, target))
        self.now += 30
        self.keeper(MutantsSelected(target, mutants, mutants))
        for self.done in range(1, mutants + 1):
            self.now += seconds_each
            decided = result(self.done)
            self.keeper(MutantDecided(target, decided.mutant, decided.verdict))
        return self.foreseen

    def _hear(self, event):
        if isinstance(event, DurationForeseen):
            self.foreseen.append((self.done, event))


def test_a_long_run_says_its_time_once_after_its_opening_sample():
    assert Clocked().test(1000, 1) == [(OPENING_SAMPLE, DurationForeseen("a", 1000 - OPENING_SAMPLE, 0, 0))]


def test_a_slow_one_does_not_wait_for_all_of_the_sample_and_a_short_one_says_nothing():
    assert Clocked().test(100, 20) == [(5, DurationForeseen("a", 1900, 0, 0))]
    assert Clocked().test(100, 1) == []


def test_the_targets_to_come_count_by_their_size(tmp_path, capsys):
    project = Toy(tmp_path / "shop")
    for name, size in (("a", 1), ("b", 3), ("tested", 9)):
        project.write(f"{name}/src/x.toy", "def f():\n    return 1\n" + "#" * (22 * size - 22))
        project.write(f"{name}/tests/x.toy", "def test_f():\n    f()\n")
    project.declare(**{name: {"engine": "toy", "project": name} for name in ("a", "b", "tested")})
    project.run("mutate:tested", expect=0)

    clocked = Clocked()
    with mock.patch.dict(ENGINES, toy=Toy.MODULE):
        opened = open_project(project.root)
        with clocked.keeper.expecting(opened.run, opened.targets):
            [(_, event)] = clocked.test(1000, 1)
    assert (event.later_targets, event.later_seconds) == (1, 3030)
    Printer()(event)
    assert (
        "about 16 min more. With the 1 target after it, going by size, the run will take about 66 min"
        in capsys.readouterr().out
    )
