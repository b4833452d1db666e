"""Baselines hold marks, so their recipe must never change. Nor may any text break it."""

import pytest
from core.mutated import baseline_of, judged

from mutaflow.core.marks import MARK

CSHARP = """namespace Shop;
class Fees
{
    public int Fee(Order order)
    «?{
        if («?order.Total > 100→order.Total >= 100») { «?Log($"free {order}");→;» }
        return Base(order);
    }→{}»
    public int Base(Order order) => «?order.Items * 2→order.Items / 2»;
}
"""
JAVASCRIPT = """const label = (user) => ({ name: «?`${user.name}!`→``», plain: /[{"]/.test(user.name) })
function greet(user) {
  if (this.quiet) return «?false→true»
  return label(user)
}
"""


@pytest.mark.parametrize(
    ("source", "marks"),
    [
        (
            CSHARP,
            [
                "ptvmkus28nuhc235638n1kildtc1dtc1------------o372311lo22",
                "8bdb443sdijllo2231mbf2jkn5f8n5f8------------b740711",
                "bpq5n6fncn8olo22dtlo8olrt0vvt0vv--------dlado332711",
                "88ldh2f01te8lo22u47hbe1c1hq61hq6t0vv----dladc221711",
            ],
        ),
        (
            JAVASCRIPT,
            [
                "kmbb901a1tpj5ns18hg47qvqtqcqtqcq--------dlado010311",
                "5bj10tk0022d1qjl0upisv73tmdctmdc--------dvjfo1227115ns1",
            ],
        ),
    ],
    ids=["C#", "JavaScript"],
)
def test_marks_are_those_that_users_have_committed(source, marks):
    assert [entry.mark for entry in baseline_of({"a": source}).entries] == marks


@pytest.mark.parametrize("source", [CSHARP, JAVASCRIPT], ids=["C#", "JavaScript"])
def test_comments_and_line_endings_are_no_part_of_a_mark(source):
    edited = f"// {{ it's\n/* ( */ {source}".replace("\n", "\r\n")
    marks = ({entry.mark for entry in baseline_of({"a": text}).entries} for text in (source, edited))
    assert next(marks) == next(marks)


@pytest.mark.parametrize("around", ["", "}}}", "{{(", '"', "`${", "/*", "é <p>it's</p>", "#if X\n"])
def test_text_that_is_misread_still_gives_marks_that_match_themselves(around):
    files = {"a": f"{around}«?a > 1→a >= 1»{around}«b > 1→b >= 1»"}
    accepted = baseline_of(files)
    assert [bool(MARK.fullmatch(entry.mark)) for entry in accepted.entries] == [True]
    assert judged(accepted, files).new == []
