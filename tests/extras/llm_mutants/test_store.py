import json
from dataclasses import replace

import pytest
from syntax import samples

from mutaflow.extras.llm_mutants import store
from mutaflow.extras.llm_mutants.alignment import Fragments
from mutaflow.model.errors import UsageError

EDIT = store.ProposedEdit("a", "\u202eb")
ANSWER = store.StoredAnswer("f" * 64, "model", "question", "a.ts", "f", (EDIT,))


def match(file, answers, model="model", question="question"):
    return store.match([file], answers, model, question, Fragments(None))


def test_an_answer_serves_its_model_and_outlives_its_prompt(file):
    unit = file.units[1]
    answers = [replace(ANSWER, fingerprint=unit.fingerprint)]

    same = match(file, answers)
    assert (list(same.proposals), same.answered) == ([unit], {unit})
    reworded = match(file, answers, question="another")
    assert (list(reworded.proposals), reworded.answered) == ([unit], set())
    other = match(file, answers, model="another")
    assert (other.proposals, other.other_models) == ({}, {"model"})


def test_an_answer_from_the_other_babel_is_used_unless_this_one_has_its_own(recorded_file):
    """The function holds a template with `${}`. Its tree was recorded with Babel 8."""
    path = "booking/src/room.ts"
    under_7, under_8 = "757646bb5b0a6cfb74d8fc119be7a20f", "180cece2b7aa50238711615d5db0ee51"
    file = recorded_file(path, samples.released("javascript")[path])
    [unit] = [unit for unit in file.units if unit.name == "book"]
    assert unit.fingerprint == under_8
    earlier = replace(ANSWER, fingerprint=under_7)
    own = replace(ANSWER, fingerprint=under_8, proposals=(store.ProposedEdit("a", "c"),))

    matched = match(file, [earlier])
    assert (matched.proposals, matched.answered) == ({unit: [EDIT]}, {unit})
    assert match(file, [earlier, own]).proposals == {unit: list(own.proposals)}


def test_an_answer_is_saved_once_shows_hidden_characters_and_survives_an_editor(tmp_path):
    assert [store.save(tmp_path, ANSWER) for _ in range(2)] == [True, False]
    [path] = (tmp_path / store.FOLDER).iterdir()
    assert b"\\u202e" in path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.read_all(tmp_path) == [ANSWER]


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
