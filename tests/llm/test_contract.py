"""What every provider does, through its real SDK or as a real process. No real service is called."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from llm.services import COST, KEY, QUESTION, Step

from mutaflow.model.errors import UsageError

pytestmark = pytest.mark.process


def test_an_answer_comes_with_its_cost(far):
    asker = far.asker()
    answer = asker.ask(QUESTION)
    assert (answer.value, answer.cost_usd) == ({"kind": "Cat"}, pytest.approx(COST))
    assert (asker.spending.calls, asker.spending.cost_usd) == (1, pytest.approx(COST))


def test_a_429_is_retried_after_the_wait_that_it_asks_for(far):
    far.service.play(Step("slow down", status=429, headers={"retry-after": "0.15"}), Step())
    assert far.asker().ask(QUESTION).value == {"kind": "Cat"}
    first, second = far.service.calls
    # The CLI waits for itself, and does not pass the header on.
    assert second["at"] - first["at"] >= (0 if far.name == "claude-cli" else 0.15)


def test_a_5xx_is_tried_three_times_and_costs_nothing(far):
    far.service.play(Step("overloaded", status=529))
    answer = far.asker().ask(QUESTION)
    assert (answer.value, answer.reached, answer.cost_usd, len(far.service.calls)) == (None, False, 0, 3)
    assert "529" in answer.failure and "overloaded" in answer.failure


@pytest.mark.parametrize("end", ["refused", "truncated"])
def test_a_refused_or_truncated_answer_is_paid_for_and_never_parsed(far, end):
    far.service.play(Step(end=end))
    answer = far.asker().ask(QUESTION)
    assert (answer.value, answer.reached, answer.cost_usd) == (None, True, pytest.approx(COST))
    assert end in answer.failure and len(far.service.calls) == 1


def test_bad_json_gives_no_value_and_is_never_free(far):
    far.service.play(Step('{"kind": '), Step('{"kind": "Eel"}'), Step(raw="<html>"))
    asker = far.asker()
    broken, misfit, foreign = (asker.ask(QUESTION) for _ in range(3))
    assert [answer.value for answer in (broken, misfit, foreign)] == [None] * 3
    assert "JSON" in broken.failure and "does not fit the schema at $.kind" in misfit.failure
    assert min(broken.cost_usd, misfit.cost_usd) > 0 and foreign.cost_usd > COST and not foreign.reached


def test_a_hang_ends_at_the_timeout_and_counts_as_its_worst_case(far):
    far.service.play(Step(seconds=60))
    asker, began = far.asker(timeout=0.2, max_calls=1), time.monotonic()
    answer = asker.ask(QUESTION)
    assert "`timeout` (0.2 s)" in answer.failure and time.monotonic() - began < 30
    assert answer.cost_usd == asker.most_usd([QUESTION])
    assert not [child for child in psutil.Process().children() if str(far.root) in " ".join(child.cmdline())]


def test_a_missing_key_or_program_is_refused_before_any_call(far, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    asker = far.asker(**({"command": ["absent"]} if far.name == "command" else {}))
    assert asker.most_usd([QUESTION]) > 0
    with pytest.raises(UsageError, match=r'_API_KEY|"absent" was not found'):
        asker.ask(QUESTION)
    assert (far.service.calls, asker.spending.calls) == ([], 0)


def test_an_unknown_price_is_an_error(far):
    with pytest.raises(UsageError, match='the price of the model "small" is unknown'):
        far.asker(prices=None)


def test_a_key_that_the_service_repeats_goes_no_further(far, capfd):
    far.service.play(Step(json.dumps({"kind": KEY})), Step(raw=f"bad {KEY}"), Step(f"bad {KEY}", status=401))
    asker = far.asker(max_calls=3)
    said = [repr(asker.ask(QUESTION)), repr(asker.ask(QUESTION))]
    try:
        said.append(repr(asker.ask(QUESTION)))
    except UsageError as rejected:
        said.append(str(rejected))
    assert "holds a key" in said[0] and all("_API_KEY]" in text for text in said[1:])
    assert KEY not in repr([said, asker.spending, capfd.readouterr()])


def test_parallel_calls_stop_short_of_the_budget(far):
    far.service.play(Step(raw="lost", seconds=0.05))  # so each is charged its worst case
    limit = 2.5 * far.asker(max_calls=1).most_usd([QUESTION])
    asker = far.asker(max_cost_usd=limit, parallel=8)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(asker.ask, [QUESTION] * 8))
    assert len(far.service.calls) == len([answer for answer in answers if answer]) == 2
    assert asker.spending.cost_usd <= limit and "max_cost_usd" in asker.spending.stopped
