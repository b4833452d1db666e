"""Heuristics and injection, which share one real run on tests/projects/dotnet-extras.

That project's tests pin what a careless injection would change.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from driving import PROJECTS

from mutaflow.core.scope import Scope
from mutaflow.core.target_model import model_of
from mutaflow.extras.disabling import in_ignored_calls
from mutaflow.extras.options import ExtrasOptions
from mutaflow.extras.protocol import Extra
from mutaflow.extras.verdicts import extras_of
from mutaflow.languages.dotnet import extras as csharp
from mutaflow.languages.dotnet.extras import binder
from mutaflow.model.config import Target
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Lib.Tests/Lib.Tests.csproj",))
AWKWARD, FAULTS, GENERATED = (f"src/Lib/{name}.cs" for name in ("Awkward", "Faults", "Table.Designer"))

PROPOSALS = {
    # What stands before the node, the node, its replacement, and the verdict of writing that into the source.
    "a constant keeps its overload": ("=> Pick(", "21", "200", "Survived"),
    "a constant gets the overload that it asks for": ("=> Pick(", "21", "2000", "Killed"),
    "a folded constant keeps its type": ("n + (", "22", "50", "Survived"),
    "a negative constant widens the sum": ("n + (", "22", "-1", "Killed"),
    "an interpolated string stays formattable": ("=> Format(", '$"{a} left"', '$"{b} left"', "Survived"),
    "a quoted argument is quoted as mutated": ("Quote(n + ", "23", "0x17", "Killed"),
    "an expression tree shows no guard": ("(n => ", "n > 24", "n > 0x19", "Survived"),
    "a query shows no guard": ("where ", "n > 25", "n > 26", "Survived"),
    "an argument keeps its address": ("Same(a, ", "a", "b", "Killed"),
    "a pattern": ("n is ", "> 27", "> 28", "Killed"),
    "a reference is returned": ("=> ref ", "Cells[0]", "Cells[^2]", "Survived"),
    "a sum stays one operand": ("Scaled(int a, int b) => ", "a", "b + b", "Survived"),
    "a comment ends with the replacement": ("Scaled(int a, int b) => ", "a", "2 * // twice\n b", "Survived"),
    "a chain is cut short as a whole": ("text) => ", "text!.Trim()", "((string?)null)?.Trim()", "Killed"),
    "a value becomes a throw": ("b) => ", "a * Fixed", "throw new Exception()", "Killed"),
    "a body with no result": ("all) => ", "all.RemoveAll(n => n > 28)", "all.Clear()", "Survived"),
    "a body that throws": ("throw ", 'new ArgumentException(n.ToString("D"))', "new Exception()", "Killed"),
    "a struct is changed in place": ("];\r\n        ", "counters[1]", "counters[^1]", "Survived"),
    "a variable gets another type": ("number = ", "29", "29L", "Killed"),
    "an out variable stays in scope": ("if (", "text == null", "text is null", "Survived"),
    "a condition that declares": (
        "|| !",
        "int.TryParse(text.Trim(), out var parsed)",
        "int.TryParse(text, out int parsed)",
        "Survived",
    ),
    "a new local hides a field": ("{\r\n        ", "shadowed = n;", "var shadowed = n;", "Survived"),
    "two statements for one": ("Fixed) ", "yield break;", "n++; yield break;", "NoCoverage"),
    "a branch that no test takes": ("flag ? ", "Pick(31)", "Pick(31L)", "NoCoverage"),
    "a warning is no error": ("if (", "n > Fixed", "n != n", "Survived"),
    "no statement for one": ("];\r\n        ", "counters[1].Bump();", "", "Killed"),
    "a yield makes an iterator": ("Eager() { ", "throw new NotSupportedException();", "yield break;", "CompileError"),
    "an unknown name": ("=> Pick(", "21", "missing", "CompileError"),
    "a constant that does not fit": ("a * ", "Fixed", "1 / 0", "CompileError"),
    "an unassigned variable": (
        "text == null || ",
        "!int.TryParse(text.Trim(), out var parsed)",
        'text == "" && !int.TryParse(text, out var parsed)',
        "CompileError",
    ),
    "a span across an await": ("AsSpan(), ", "later.Id", "await later", "CompileError"),
    "braces that leave the method": (
        "number = 29;\r\n        ",
        "return number;",
        "return 1; } static int Other() { return 2;",
        "CompileError",
    ),
    "a constant's declaration": ("Fixed = ", "40", "41", "CompileError"),
    "an attribute": ("GeneratedRegex(", '"^a+"', '"^b+"', "CompileError"),
    "half a node": ("Quote(", "n +", "n -", "CompileError"),
}


def proposal(text, before, node, replacement, _):
    assert text.value.count(before + node) == 1, before + node
    start = len(Text(text.value[: text.value.index(before + node)] + before))
    return Extra(AWKWARD, Span(start, start + len(node)), replacement, "LlmOther")


def proposals(run):
    return {name: proposal(model_of(run, TARGET).text(AWKWARD), *row) for name, row in PROPOSALS.items()}


def listed(run, extras):
    for extra in extras:
        original = model_of(run, TARGET).text(extra.file).cut(extra.span)
        yield f"{extra.operator}: {original}  ->  {extra.replacement}"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = shutil.copytree(PROJECTS / "dotnet-extras", tmp_path_factory.mktemp("extras") / "my project")
    return Run(Tree(root), 2)


@pytest.fixture(scope="module")
def extras(run):
    return extras_of(run, TARGET, ExtrasOptions(), list(proposals(run).values()))


@pytest.fixture(scope="module")
def verdicts(extras):
    """Getting any shows that every test passes with every switch off."""
    results = extras.result(Scope(frozenset({AWKWARD, FAULTS}))).results
    return {result.mutant: result.verdict for result in results}


def test_each_heuristic_makes_its_mutants_and_no_others(run, extras):
    found = csharp.find_heuristics(run, model_of(run, TARGET), [FAULTS, GENERATED], csharp.OPERATORS)
    expected = Path(__file__).with_name("heuristics.txt").read_text().splitlines()
    assert list(listed(run, found)) == expected
    assert {extra.operator for extra in found} == set(csharp.OPERATORS)


def test_every_heuristic_mutant_is_injected_even_in_awkward_code(extras):
    dropped = extras.discovered.injection.dropped
    assert {extra: why for extra, why in dropped.items() if extra.operator != "LlmOther"} == {}


@pytest.mark.parametrize("name", PROPOSALS)
def test_a_proposal_gets_the_verdict_of_writing_it_into_the_source(run, extras, verdicts, name):
    verdict = verdicts[extras.discovered.mutant(proposals(run)[name])]
    assert verdict.status == PROPOSALS[name][-1], verdict.reason


def test_a_dropped_proposal_has_the_compilers_reason(run, extras):
    dropped = extras.discovered.injection.dropped
    assert dropped[proposals(run)["an unknown name"]].startswith("CS0103: The name 'missing'")
    assert dropped[proposals(run)["a span across an await"]].startswith("CS4007")


def test_code_that_uses_a_source_generator_is_mutated(run, verdicts):
    line = model_of(run, TARGET).text(AWKWARD).line
    found = {
        mutant.replacement: verdict.status
        for mutant, verdict in verdicts.items()
        if "Letters()" in line(mutant.location.start.line) and mutant.file == AWKWARD
    }
    assert found == {"27": "Killed", "25": "Survived", "0": "Survived"}


def test_what_the_level_advanced_mutates_is_left_to_stryker_at_that_level(run, extras):
    advanced = replace(model_of(run, TARGET), target=replace(TARGET, stryker={"mutation-level": "advanced"}))
    found = csharp.find_heuristics(run, advanced, [FAULTS], ["StringMethodArgSwap", "OfAnotherLanguage"])
    assert [extra.replacement for extra in found] == ["text.Contains(word)"]


@pytest.mark.parametrize(
    ("name", "replacements"),
    [
        ("string.compare", ["string.Compare(b, a, StringComparison.Ordinal)", "StringComparison.OrdinalIgnoreCase"]),
        ("Ins*", ["words.Insert(0, word)", ".Add(word)", "-1", "1"]),
        ("ConfigureAwait", ["Task.WhenAll(a, b).ConfigureAwait(false)", "Task.WhenAny(a, b)"]),
        ("*Exception.ctor", ["new Exception()"]),
        ("pare", []),
    ],
)
def test_extras_in_an_ignored_call_are_ignored(run, extras, name, replacements):
    ignoring = replace(model_of(run, TARGET), target=replace(TARGET, ignore_calls=(name,)))
    names = ignoring.engine.exclusions(run, ignoring.target).calls
    ignored = in_ignored_calls(ignoring, extras.discovered.extras, names)
    assert [extra.replacement for extra in ignored] == replacements


def test_an_edit_that_changes_no_token_needs_no_compiler(run, extras, verdicts, monkeypatch):
    before = extras.discovered
    for file in (AWKWARD, FAULTS):
        source = (run.root / file).read_bytes()
        (run.root / file).write_bytes(
            source.replace(b"namespace", b"// moved\r\nnamespace").replace(b"(a, b)", b"(a,b)")
        )
    monkeypatch.setattr(binder, "Binder", None)
    later = Run(Tree(run.root), 2)
    after = extras_of(later, TARGET, ExtrasOptions(), list(proposals(later).values())).discovered
    assert len(after.injection.switches) == len(before.injection.switches)
    assert list(after.injection.dropped.values()) == list(before.injection.dropped.values())
    texts, switches = after.injection.texts, after.injection.switches
    assert {texts[extra.file].cut(span) for extra, span in switches.items()} == {"false"}
    old = before.model.program.rewritten(before.injection.texts).files
    new = after.model.program.rewritten(texts).files
    assert [old[file].hash for file in (AWKWARD, FAULTS)] == [new[file].hash for file in (AWKWARD, FAULTS)]
