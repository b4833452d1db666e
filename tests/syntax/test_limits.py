import pytest
from toy import SHOP, Toy

from mutaflow.model.errors import UsageError
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Text
from mutaflow.syntax import limits, tree


def test_a_source_past_the_size_limit_is_refused_before_an_engine_starts(tmp_path):
    project = Toy.create(tmp_path / "shop", {**SHOP, "src/made.toy": "#" * 1_000_001})
    assert "src/made.toy has 1,000,001 bytes" in project.run("report", expect=3).output
    assert project.counts()[2] == 0


def brackets(count):
    return {"rows": [["Root", "", 0, count, "", count], *(["Token", "", at, at + 1, "(", -1] for at in range(count))]}


def chain(length):
    return {"rows": [["Sum", "", 0, 1, "", int(level < length)] for level in range(1, length + 1)]}


def error_of(answer):
    return tree.parsed(Text("(" * 300), {"rows": [], "trivia": [], "error": [], **answer}).error


@pytest.mark.parametrize("answer", [brackets(201), chain(2001), {"error": [0, "Maximum call stack size exceeded"]}])
def test_a_source_that_is_nested_too_deeply_is_refused(answer):
    with pytest.raises(UsageError, match=r"a\.js:1:\d+: nested too deeply"):
        limits.require_shallow({"a.js": CodeFile("", (), (), error_of(answer))}, ["a.js"])


def test_one_at_the_limits_is_not():
    assert error_of(brackets(200)) == error_of(chain(2000)) == ""
