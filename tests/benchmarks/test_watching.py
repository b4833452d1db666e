import pytest

from benchmarks.product import Mutaflow
from benchmarks.watching import watching


@pytest.mark.matrix
def test_a_save_gives_a_first_verdict_and_then_the_rounds_result(shop):
    with watching(Mutaflow(shop.root, shop.environment(None)), shop.MODULE) as watch:
        timed = watch.round_after(lambda: shop.edit("src/stock.toy", "10 - n", "9 + 1 - n"))
        assert (timed.run.tested, timed.run.reused) == (2, 5)
        assert 0 < timed.first_verdict <= timed.run.seconds
        assert watch.round_after(lambda: shop.edit("src/stock.toy", "return 4", "return 6")).first_verdict is None
