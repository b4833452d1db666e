import codecs

import pytest

from benchmarks.drawing import comment_edit, draw_edits
from benchmarks.verdicts import parse_report

BODY = '{ log("😀"); if (a < b) { go(); } }'
SOURCE = f"// f\r\nfunction f() {BODY}\r\n"
BLOCKS = [(BODY, "BlockStatement", "{}", "Survived"), ("{ go(); }", "BlockStatement", "{}", "Survived")]
SURVIVOR = ("a < b", "Equality", "a <= b", "Survived")


def drawn(document, content, *, file="a.js", seed=1, tests_pass=lambda _: True):
    return [edit.after[file] for edit in draw_edits(parse_report(document), {file: content}, seed, tests_pass)]


def test_a_survivor_is_made_real_and_no_other_byte_changes(document):
    edits = drawn(document(SOURCE, *BLOCKS, SURVIVOR), SOURCE.encode())
    assert edits == [SOURCE.replace("a < b", "a <= b").encode()]


@pytest.mark.parametrize(("file", "statement"), [("a.js", "void 0;"), ("A.cs", "_ = new object();")])
def test_a_function_with_no_survivor_but_blocks_gets_a_neutral_statement(document, file, statement):
    edits = drawn(document(SOURCE, *BLOCKS, file=file), SOURCE.encode(), file=file)
    assert edits == [SOURCE.replace("{ log", f"{{ {statement} log").encode()]


def test_an_edit_that_breaks_the_tests_is_passed_over(document):
    report = document(SOURCE, *BLOCKS, SURVIVOR)
    [edit] = drawn(report, SOURCE.encode(), tests_pass=lambda tree: b"<=" not in tree["a.js"])
    assert b"void 0;" in edit
    assert drawn(report, SOURCE.encode(), tests_pass=lambda _: False) == []


@pytest.mark.parametrize("mark_in_report", ["", "\ufeff"])
def test_a_byte_order_mark_stays_whether_or_not_the_report_holds_it(document, mark_in_report):
    edits = drawn(document(mark_in_report + SOURCE, *BLOCKS, SURVIVOR), SOURCE.encode("utf-8-sig"))
    assert edits == [SOURCE.replace("a < b", "a <= b").encode("utf-8-sig")]


def test_the_seed_alone_decides_the_order_and_each_function_is_edited_once(document):
    bodies = [f"{{ return {number}; }}" for number in range(8)]
    source = "\n".join(bodies)
    rows = [(body, "BlockStatement", "{}", "Killed") for body in bodies]
    first = drawn(document(source, *rows), source.encode())
    other_seed = drawn(document(source, *rows), source.encode(), seed=2)
    assert drawn(document(source, *reversed(rows)), source.encode()) == first != other_seed
    assert len(set(first) & set(other_seed)) == len(bodies)


def test_a_file_outside_mutate_is_not_edited(document):
    report = document(SOURCE, (BODY, "BlockStatement", "{}", "Ignored"), ("a < b", "Equality", "a", "CompileError"))
    assert drawn(report, SOURCE.encode()) == []


def test_the_comment_goes_after_a_byte_order_mark():
    edit = comment_edit("A.cs", codecs.BOM_UTF8 + b"class A;", {"B.cs": None})
    assert edit.after == {"A.cs": codecs.BOM_UTF8 + b"// Only a comment.\nclass A;", "B.cs": None}
