import pytest

from mutaflow.languages.dotnet.host.limits import charge


@pytest.mark.parametrize(
    ("wall", "cpu", "charged"),
    [
        pytest.param(0.5, 0.05, 0.05, id="waiting for a core"),
        pytest.param(0.5, 0.0, 0.5, id="asleep or deadlocked"),
        pytest.param(0.5, 4.0, 0.5, id="on many cores"),
        pytest.param(3600, 0.0, 1.0, id="the machine was suspended"),
    ],
)
def test_a_test_is_charged_only_for_its_own_time(wall, cpu, charged):
    assert charge(wall, cpu) == charged
