import json

from mutaflow.improve import saved_state
from mutaflow.improve.protocol import ProposedTest
from mutaflow.system import own_code
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

PROPOSAL = {"subject": "a.js", "file": "a.test.js", "suite": "a", "imports": [], "code": "it()"}


def load(root, stored=None):
    """The state, and the events that loading it gave."""
    if stored:
        (root / ".mutaflow").mkdir()
        (root / saved_state.FILE).write_text(json.dumps(stored))
    events = []
    return saved_state.load(Run(Tree(root, root), 1, events.append)), events


def test_the_tests_that_were_paid_for_outlive_an_upgrade(tmp_path, monkeypatch):
    of_the_first_release = {"proposal": PROPOSAL, "name": "adds", "steady_in": "0a"}
    state, _ = load(tmp_path, {"version": 1, "tests": {"web": [of_the_first_release]}, "flooded": []})
    [test] = state.tests["web"]
    assert (test.proposal, test.name) == (ProposedTest("a.js", "a.test.js", "a", (), "it()"), "adds")

    state.save(tmp_path)
    monkeypatch.setattr(own_code, "digest", lambda: "the next release")
    assert load(tmp_path) == (state, [])


def test_a_file_that_cannot_be_read_is_kept_and_the_user_is_told(tmp_path):
    newer = {"version": 2, "tests": [PROPOSAL]}
    state, [warning] = load(tmp_path, newer)
    assert state == saved_state.SavedState()
    assert "improve.json cannot be read (it has format version 2" in str(warning)
    assert json.loads((tmp_path / ".mutaflow/improve.json.set-aside").read_bytes()) == newer
