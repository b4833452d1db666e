"""Buying and storing answers, on recorded trees and a provider that lives in the test."""

import json
import threading
from dataclasses import replace
from functools import partial

import pytest
from syntax import samples

from mutaflow.extras.llm_mutants import generation, store
from mutaflow.extras.llm_mutants.alignment import Fragments
from mutaflow.extras.llm_mutants.functions import SourceFile
from mutaflow.extras.llm_mutants.generation import ProposalGenerator
from mutaflow.extras.llm_mutants.options import LlmMutantOptions
from mutaflow.extras.llm_mutants.store import replay
from mutaflow.languages import engine_for
from mutaflow.llm.asking import Asker
from mutaflow.llm.protocol import Answer
from mutaflow.llm.settings import settings_of
from mutaflow.model.errors import UsageError
from mutaflow.model.text import Text
from mutaflow.syntax import tree

GOOD = Answer({"proposals": [{"original": "1", "replacement": "3", "why": "é"}]}, 1.0)
ENTRY = store.StoredAnswer("f" * 64, "m", "q", "a.ts", "f", (store.ProposedEdit("a", "\u202eb"),))


class Model:
    def __init__(self, answer):
        self.ask = answer

    def worst_case_usd(self, question):
        return 1.0

    def require_ready(self):
        pass


@pytest.fixture(scope="module")
def file():
    text = Text(samples.SHAPES["javascript"]["a.ts"])
    answer = samples.recorded("javascript")[samples.key_of(tree.Source(text, ".ts"))]
    return SourceFile("a.ts", text, tree.parsed(text, answer).root, engine_for("js").llm_mutants())


def buy(root, functions, answer=lambda _: GOOD, mutants=1, **given):
    options = settings_of({"max_cost_usd": 100, **given}, "the test", LlmMutantOptions)
    asker = Asker(Model(answer), options.settings)
    return ProposalGenerator(asker, options, "q", partial(store.save, root), lambda *_: mutants).buy(
        functions, lambda _: None
    )


def test_the_riskiest_function_is_first_and_those_without_risk_are_left_out(file):
    options = LlmMutantOptions(functions_per_file=2)
    ranked = generation.ranked(file.units[::-1], options)
    assert [each.name for each in ranked] == ["rate", "disabled", "size", "of", "strict"]
    assert generation.capped(ranked, options) == ranked[:2]


def test_each_answer_is_on_disk_before_the_next_call_so_a_crash_wastes_nothing(tmp_path, file):
    seen = []

    def answer(_):
        seen.append(len(store.read_all(tmp_path)))
        if len(seen) == 3:
            raise UsageError("the key was revoked", "Get another.")
        return GOOD

    with pytest.raises(UsageError, match="revoked"):
        buy(tmp_path, file.units, answer)
    assert seen == [0, 1, 2]


def test_parallel_calls_overlap_and_stop_at_the_budget(tmp_path, file):
    both = threading.Barrier(2, timeout=20)

    def answer(_):
        both.wait()
        return GOOD

    purchase = buy(tmp_path, file.units, answer, parallel=2, max_cost_usd=4.5)
    assert (purchase.cost_usd, len(store.read_all(tmp_path))) == (4, 4)
    assert "max_cost_usd" in purchase.stopped


def test_asking_stops_when_answers_give_no_mutants(tmp_path, file):
    purchase = buy(tmp_path, file.units, mutants=0, yield_window=3)
    assert len(purchase.answers) == 3
    assert "min_yield" in purchase.stopped


def test_an_answer_that_does_not_fit_the_schema_is_paid_for_and_not_stored(tmp_path, file):
    purchase = buy(tmp_path, file.units[:1], lambda _: Answer({"proposals": [{"original": 1}]}, 0.5))
    assert (purchase.cost_usd, len(purchase.failures), store.read_all(tmp_path)) == (0.5, 1, [])


def test_an_answer_serves_its_model_and_outlives_its_prompt(file):
    unit = file.units[1]
    entries = [replace(ENTRY, fingerprint=unit.fingerprint)]
    same, reworded, other = (replay([file], entries, *key, Fragments(None)) for key in ("mq", "mr", "nq"))
    assert (list(same.proposals), same.answered) == ([unit], {unit})
    assert (list(reworded.proposals), reworded.answered) == ([unit], set())
    assert (other.proposals, other.other_models) == ({}, {"m"})


def test_the_question_is_the_one_that_committed_answers_were_given_to():
    """Another key has every function asked about, and paid for, again."""
    assert generation.key_of("C#", 20) == "6a7e9439a196f22e"


def test_an_entry_is_saved_once_shows_hidden_characters_and_survives_an_editor(tmp_path):
    assert [store.save(tmp_path, ENTRY) for _ in range(2)] == [True, False]
    [path] = (tmp_path / store.FOLDER).iterdir()
    assert b"\\u202e" in path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.read_all(tmp_path) == [ENTRY]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (json.dumps({"version": 2}), "has version 2"),
        ("<<<<<<< HEAD", "cannot be read"),
        ("[]", "cannot be read"),
        (json.dumps({"version": 1, "proposals": 3}), "cannot be read"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(tmp_path, content, complaint):
    (tmp_path / store.FOLDER).mkdir()
    (tmp_path / store.FOLDER / "a.json").write_text(content)
    with pytest.raises(UsageError, match=complaint):
        store.read_all(tmp_path)


@pytest.mark.parametrize("given", [{"enabled": "yes"}, {"functions_per_file": 0}, {"min_risk": -1}, {"frozn": True}])
def test_a_wrong_setting_is_named(given):
    with pytest.raises(UsageError, match=next(iter(given))):
        settings_of(given, "the test", LlmMutantOptions)
