from contextlib import contextmanager, suppress

import pytest

from mutaflow.model.errors import Cancelled
from mutaflow.system.resident import Residents


@pytest.fixture
def log():
    return []


@pytest.fixture
def start(log):
    @contextmanager
    def started():
        log.append("start")
        yield
        log.append("end")

    return started


def use(residents, start, version=1, error=None, **options):
    with suppress(Cancelled, ValueError), residents.using("compiler", version, start, **options):
        if error:
            raise error


def test_a_thing_ends_with_each_use_unless_it_is_kept(log, start):
    residents = Residents()
    use(residents, start)
    assert log == ["start", "end"]
    with residents.kept():
        with residents.kept():
            use(residents, start)
        use(residents, start)
        assert log[2:] == ["start"]
    assert log[2:] == ["start", "end"]


def test_another_version_replaces_it(log, start):
    residents = Residents()
    with residents.kept():
        use(residents, start, 1)
        use(residents, start, 2)
        assert log == ["start", "end", "start"]


@pytest.mark.parametrize(
    ("error", "outlives_a_cancel", "is_ended"),
    [(ValueError, True, True), (Cancelled, False, True), (Cancelled, True, False)],
)
def test_an_error_ends_it_but_it_may_outlive_a_cancel(log, start, error, outlives_a_cancel, is_ended):
    residents = Residents()
    with residents.kept():
        use(residents, start, error=error, outlives_a_cancel=outlives_a_cancel)
        assert ("end" in log) == is_ended


def test_other_variables_replace_it_but_not_those_that_a_shell_sets_anew(log, start, monkeypatch):
    residents = Residents()
    with residents.kept():
        use(residents, start)
        monkeypatch.setenv("SHLVL", "99")
        use(residents, start)
        monkeypatch.setenv("SHOP_FEE", "2")
        use(residents, start)
        assert log == ["start", "end", "start"]


def test_a_compiler_stays_up_whatever_the_variables(log, start, monkeypatch):
    residents = Residents()
    with residents.kept():
        use(residents, start, runs_tests=False)
        monkeypatch.setenv("SHOP_FEE", "2")
        use(residents, start, runs_tests=False)
        assert log == ["start"]
