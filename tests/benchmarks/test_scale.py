import pytest

from benchmarks import scale


@pytest.mark.matrix
def test_the_synthetic_engine_takes_every_run_and_an_edit_tests_only_a_part(tmp_path):
    tested = {name: tested for name, _, _, tested, _ in scale.measure(tmp_path, 20)}
    assert 0 < tested.pop("one-function edit") < 100
    assert tested.pop("new function") < 100
    assert tested == {"cold": 200, "cold, but parsed": 200, "nothing changed": 0, "comment-only edit": 0}
