import pytest

from benchmarks.projects import MeasuredProject, read_files
from benchmarks.references import References
from benchmarks.stock import StockRun

SOURCE = "function f() { return 1; }"


class NotingStock:
    def __init__(self, document):
        self.document = document
        self.calls = []

    def tests_pass(self, root):
        self.calls.append(("tests", (root / "a.js").read_bytes()))
        return True

    def full(self, root, *, allowance=0):
        self.calls.append((allowance, (root / "a.js").read_bytes()))
        return StockRun(self.document, 1, None)


@pytest.fixture
def stock(document):
    return NotingStock(document(SOURCE, ("{ return 1; }", "BlockStatement", "{}", "Killed")))


@pytest.fixture
def references(repository, stock, tmp_path):
    repository.commit({"a.js": SOURCE.encode(), ".gitignore": b"ignored"})

    def load(*mutate):
        return References(
            MeasuredProject(repository.root, read_files(repository.root), mutate, stock), tmp_path / "kept", 30
        )

    return load


def test_stock_runs_once_for_a_tree_in_a_copy_with_the_allowance(references, stock, repository):
    for _ in range(2):
        assert references().true_verdicts("edit", {"a.js": b"edited"}).sources == {"a.js": SOURCE}
    assert stock.calls == [(30, b"edited")]
    assert (repository.root / "a.js").read_text() == SOURCE


def test_verdicts_hold_only_for_the_same_content_and_the_same_mutate(references, repository):
    references().true_verdicts("unedited", {})
    (repository.root / "ignored").write_text("")
    assert references().recorded({"a.js": SOURCE.encode()})
    assert not references().recorded({"a.js": b"edited"})
    assert not references("a.js").recorded({})
    (repository.root / "untracked.js").write_text("")
    assert not references().recorded({})


def test_drawing_again_gives_the_same_edits_and_runs_no_tests(references, stock):
    unedited = references().true_verdicts("unedited", {})
    first, again = (list(references().edits(unedited, 1, 10)) for _ in range(2))
    assert first == again
    assert stock.calls[1:] == [("tests", first[0].after["a.js"])]
