"""Mutants written into source, on trees from the real parser. `«` and `»` mark the mutated node."""

import pytest

from mutaflow.languages.dotnet import recovery, source_edits
from mutaflow.languages.dotnet.mutants import ReportedMutant
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Span, Text
from mutaflow.syntax import tree

pytestmark = pytest.mark.engine

WRITTEN = [
    ("bool M() => «a && b» && c;", "a || b", "bool M() => (a || b) && c;"),
    ("bool M() => «a || b || c»;", "a || b && c", "bool M() => ((a || b) && c);"),
    ("bool M() => x is «1 or 2» or 3;", "1 and 2", "bool M() => x is (1 and 2) or 3;"),
    ("int M() => a+«-b»;", "+b", "int M() => a+(+b);"),
    ("int M() => «F()».Length;", "a ?? b", "int M() => (a ?? b).Length;"),
    ("int? M() => a?«.First()».Length;", ".Last()", "int? M() => a?.Last().Length;"),
    ("void M() => «n++»;", "n--", "void M() => n--;"),
    ("void M() { «n += 1»; }", "n -= 1", "void M() { n -= 1; }"),
    ("void M() { if (a) «F();» else G(); }", ";", "void M() { if (a) {} else G(); }"),
    ("int M(out int n) «{ n = 1; return 2; }»", "{}", "int M(out int n) { @n = default; return default; }"),
    ("int M() { «throw e;» }", ";", "int M() { {} return default; }"),
    ("int M() { while («true») return 1; }", "false", "int M() { while (false) return 1; return default; }"),
    ("int P { get «{ return 1; }» }", "{}", "int P { get { return default; } }"),
    ("async Task M() «{ await t; }»", "{}", "async Task M() {}"),
    ("async Task<int> M() «{ return 1; }»", "{}", "async Task<int> M() { return default; }"),
    ("IEnumerable M() «{ yield return 1; }»", "{}", "IEnumerable M() { if (false) { yield return 1; } }"),
    ("object f = () => «{ return 1; }»;", "{}", "object f = () => { if (false) { return 1; } return default; };"),
    ("void M() «{ F(() => { return 1; }); }»", "{}", "void M() {}"),
]
IGNORED = [
    ("void M() => «n++»;", {}, False),
    ("void M() => «n++»;", {"ignore-mutations": ["update"]}, True),
    ("void M() => «n++»;", {"ignore-mutations": ["Assignment", "linq.First"]}, False),
    ("[ExcludeFromCodeCoverage] void M() => «n++»;", {}, True),
    ("void M() => log.Write(() => «n++»);", {"ignore-methods": ["Wri*"]}, True),
    ("void M() => log.Write(() => «n++»);", {"ignore-methods": ["rite"]}, False),
]


@pytest.fixture(scope="module")
def parsed():
    """For each marked member: its tree inside a class, and the marked span."""
    members = [case[0] for case in (*WRITTEN, *IGNORED)]
    marked = [f"class C {{ {member} }}" for member in members]
    texts = [Text(code.replace("«", "").replace("»", "")) for code in marked]
    answers = parser.dump([tree.Source(text, "") for text in texts])
    spans = [Span(code.index("«"), code.index("»") - 1) for code in marked]
    return dict(zip(members, zip(map(tree.parsed, texts, answers), spans, strict=True), strict=True))


@pytest.mark.parametrize(("member", "replacement", "expected"), WRITTEN)
def test_the_compiler_reads_the_mutant_as_stryker_made_it(parsed, member, replacement, expected):
    code, span = parsed[member]
    written = source_edits.applied(code.text, source_edits.edits_for(code, span, replacement))
    assert written.value.replace(" ", "") == f"class C {{ {expected} }}".replace(" ", "")


@pytest.mark.parametrize(("member", "options", "is_ignored"), IGNORED)
def test_a_dropped_mutant_that_the_user_ignores_is_not_recovered(parsed, member, options, is_ignored):
    code, span = parsed[member]
    mutant = Mutant("1", "C.cs", None, "PostIncrementExpression to PostDecrementExpression mutation", "n--")
    assert recovery.is_ignored(ReportedMutant(mutant, span, "CompileError", "", False), code, options) is is_ignored
