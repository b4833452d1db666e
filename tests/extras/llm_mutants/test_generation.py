"""Asking for proposals, on recorded trees and with a provider that lives in the test."""

import threading
from functools import partial

import pytest

from mutaflow.extras.llm_mutants import store
from mutaflow.extras.llm_mutants.generation import ProposalGenerator, capped, question_key, ranked
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.llm.asking import Asker
from mutaflow.llm.protocol import Answer
from mutaflow.llm.settings import settings_of
from mutaflow.model.errors import UsageError

GOOD = Answer({"proposals": [{"original": "1", "replacement": "3", "why": "é"}]}, 1.0)


class Model:
    def __init__(self, answer):
        self.ask = answer

    def worst_case_usd(self, question):
        return 1.0

    def require_ready(self):
        pass


def generate(root, functions, answer=lambda _: GOOD, mutants=1, **given):
    options = settings_of({"max_cost_usd": 100, **given}, "the test", LlmMutantOptions)
    asker = Asker(Model(answer), options.settings)
    generator = ProposalGenerator(asker, options, "q", partial(store.save, root), lambda _: mutants)
    return generator.generate(functions, lambda _: None)


def test_the_riskiest_function_is_first_and_those_without_risk_are_left_out(file):
    options = LlmMutantOptions(functions_per_file=2)
    functions = ranked(file.units[::-1], options)
    assert [function.name for function in functions] == ["rate", "disabled", "size", "of", "strict"]
    assert capped(functions, options) == functions[:2]


def test_each_answer_is_on_disk_before_the_next_call_so_a_crash_wastes_nothing(tmp_path, file):
    seen = []

    def answer(_):
        seen.append(len(store.read_all(tmp_path)))
        if len(seen) == 3:
            raise UsageError("the key was revoked", "Get another.")
        return GOOD

    with pytest.raises(UsageError, match="revoked"):
        generate(tmp_path, file.units, answer)
    assert seen == [0, 1, 2]


def test_parallel_calls_overlap_and_stop_at_the_budget(tmp_path, file):
    both = threading.Barrier(2, timeout=20)

    def answer(_):
        both.wait()
        return GOOD

    generation = generate(tmp_path, file.units, answer, parallel=2, max_cost_usd=4.5)
    assert (generation.cost_usd, len(store.read_all(tmp_path))) == (4, 4)
    assert "max_cost_usd" in generation.stopped


def test_asking_stops_when_answers_give_no_mutants(tmp_path, file):
    generation = generate(tmp_path, file.units, mutants=0, yield_window=3)
    assert len(generation.answers) == 3
    assert "min_yield" in generation.stopped


def test_an_answer_that_does_not_fit_the_schema_is_paid_for_and_not_stored(tmp_path, file):
    misfit = Answer({"proposals": [{"original": 1}]}, 0.5)
    generation = generate(tmp_path, file.units[:1], lambda _: misfit)
    assert (generation.cost_usd, len(generation.failures), store.read_all(tmp_path)) == (0.5, 1, [])


def test_the_question_is_the_one_that_committed_answers_were_given_to():
    """Another key has every function asked about, and paid for, again."""
    assert question_key("C#", 20) == "6a7e9439a196f22e"


@pytest.mark.parametrize(
    "given",
    [{"enabled": "yes"}, {"functions_per_file": 0}, {"min_risk": -1}, {"frozn": True}],
)
def test_a_wrong_setting_is_named(given):
    with pytest.raises(UsageError, match=next(iter(given))):
        settings_of(given, "the test", LlmMutantOptions)
