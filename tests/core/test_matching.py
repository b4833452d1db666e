"""Single matches that the seeded and the recorded edits do not reach."""

import pytest
from core.mutated import baseline_of, judged, pruned


def test_a_rename_is_followed_inside_a_string_that_the_entry_cuts_short():
    text = '«?$"Possible values for OrderStatus: {String.Join(",", List().Select(s => s.Name))}"→$""»'
    files = {"a": f"class A {{ public string Help() => {text}; }}"}
    assert judged(baseline_of(files), {"a": files["a"].replace("String.", "string.")}).new == []


def test_a_function_is_followed_into_each_caller_also_if_one_is_renamed():
    def caller(name, limit, call):
        return f"function {name}(n) {{ if («?n > {limit}→n >= {limit}») return n; {call} }}\n"

    body = "«?log('too many');→;»"
    accepted = baseline_of(
        {"a": f"function warn() {{ {body} }}\n{caller('a', 1, 'warn();')}{caller('b', 2, 'warn();')}"}
    )
    assert judged(accepted, {"a": caller("a", 1, body) + caller("renamed", 2, body)}).new == []


def test_a_call_keeps_its_reason_if_it_gains_an_argument_while_all_around_it_is_renamed():
    def code(name, call):
        return f"function {name}(n) {{ if («?n.size > 20→n.size >= 20») return; «?<call>{call};→;» return n; }}"

    accepted = baseline_of({"old": code("borrow", "record(n)")})
    comparison = judged(accepted, {"new": code("lend", "audit(n, now)")})
    assert ("call", "audit(n, now);") in [(entry.reason, now.identity.original) for entry, now in comparison.kept]


def test_what_only_an_extraction_made_is_counted_until_it_is_recorded():
    line = "«?log('too many');→;»"
    accepted = baseline_of({"a": f"function a(n) {{ {line} return n; }}"})
    files = {"a": f"function a(n) {{ «?warn();→;» return n; }}\nfunction warn() «?{{ {line} }}→{{}}»"}
    comparison = judged(accepted, files)
    assert (comparison.new, comparison.newly_derived) == ([], 2)
    assert judged(pruned(comparison), files).newly_derived == 0


@pytest.mark.parametrize(
    ("parameter", "variable", "arguments", "is_new"),
    [
        ("error", "var title = Texts.Failure;", "error.Message, title", False),
        ("problem", "var title = Texts.Failure;", "problem.Message, title", False),
        ("error", "var text = error.Message;", "text, Texts.Failure", False),
        ("error", "var title = Texts.Success;", "error.Message, title", True),
        ("error", "var title = Texts.Failure.Trim();", "error.Message, title", True),
        ("error", "var title = Texts.Failure;", "other.Message, title", True),
    ],
)
def test_a_part_with_no_literal_or_operator_may_become_a_variable(parameter, variable, arguments, is_new):
    def code(parameter, variable, arguments):
        body = f"{variable} if (box != null) {{ «?box.Show({arguments});→;» }}"
        return {"a": f"class A {{ void Show(Exception {parameter}, Exception other) {{ {body} }} }}"}

    accepted = baseline_of(code("error", "", "error.Message, Texts.Failure"))
    assert bool(judged(accepted, code(parameter, variable, arguments)).new) == is_new
