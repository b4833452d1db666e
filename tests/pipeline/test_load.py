import codecs

import pytest

from mutaflow.model.config import Shim, Target
from mutaflow.model.errors import UsageError
from mutaflow.pipeline.load import from_text, load

HEAD = "version: 1\ntargets: {}\nstages:\n"
TARGET = "version: 1\nstages: {}\ntargets:\n  lib:\n    engine: toy\n    project: src\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))

MISTAKES = {
    "empty": ("", 1, "is empty"),
    "no mapping": ("- a", 1, "must be a mapping, but is a list"),
    "syntax": ("version: 1\nstages: [a\ntargets: {}", 3, "not valid YAML"),
    "tab": ("version: 1\nstages:\n\ta: {}", 3, "Indent with spaces"),
    "no-break space": ("version: 1\nstages:\xa0\n  a: {}", 3, "no-break spaces"),
    "bare glob": (TARGET + "    mutate: [**/*.cs]", 7, "in quotes"),
    "bare template": (TARGET + "    runner: {{ env.X }}", 7, "in quotes"),
    "two documents": ("version: 1\n---\nversion: 1", 2, "second `---`"),
    "python tag": ("version: !!python/name:os.system", 1, "means nothing here"),
    "duplicate": (HEAD + "  a: {run: [x]}\n  a: {run: [y]}", 5, 'duplicate key "a", first given on line 4'),
    "newer": ("new-key: 1\nversion: 2", 2, "Upgrade mutaflow"),
    "version true": ("version: true", 1, "Write `version: 1`"),
    "no version": ("targets: {}\nstages: {}", 1, 'lacks the key "version"'),
    "top key": (HEAD + "  {}\nstage: 1", 5, 'Did you mean "stages"?'),
    "target key": (TARGET + "    exlude: []", 7, 'Did you mean "exclude"?'),
    "engine": (TARGET.replace("toy", "dotnte"), 5, 'Did you mean "dotnet"?'),
    "not a list": (TARGET + "    tests: a.csproj", 7, "[a.csproj]"),
    "backslash": (TARGET + "    tests:\n      - a\\b", 8, 'Write "a/b"'),
    "absolute": (TARGET + "    inputs: [/data]", 7, "is absolute"),
    "silence": (TARGET + "    max_silence: 0", 7, "a number of at least 0.1"),
    "engine's key": (TARGET + "    stryker:\n\n      odd: 1", 9, '"odd" is not a key of toy. Remove it.'),
    "engine's path": (TARGET + "    tests:\n      - gone", 8, "gone does not exist"),
    "slice name": (TARGET + "    slices: {../x: [a]}", 7, "holds '/'"),
    "slice clash": (TARGET + "    slices: {LIB: [a]}", 7, "are both called"),
    "device": (TARGET.replace("lib", "nul"), 4, "device on Windows"),
    "case": (HEAD + "  a: {run: [x]}\n  A: {run: [y]}", 5, "differ only in case"),
    "equals": (HEAD + "  a=b: {run: [x]}", 4, "holds '='"),
    "command": (HEAD + "  clean: {run: [x]}", 4, "which is a command"),
    "need": (HEAD + "  report: {run: [x]}\n  b:\n    run: [x]\n    needs: [reprot]", 7, 'Did you mean "report"?'),
    "cycle": (HEAD + "  a: {run: [x], needs: [a]}", 4, "cycle: a -> a"),
    "both": (HEAD + "  a: {run: [x], uses: report}", 4, "either `uses` or `run`"),
    "shell line": (HEAD + "  a: {run: echo hi}", 4, "No shell reads it"),
    "uses": (HEAD + "  a: {uses: verfy}", 4, 'Did you mean "verify"?'),
    "no file": (HEAD + "  a: {uses: ./gone.py}", 4, "does not exist"),
    "each": (HEAD + "  a: {uses: report, each: slice}", 4, "Give it no `each`"),
    "option": (HEAD + "  a: {uses: verify, with: {minscore: 1}}", 4, 'Did you mean "min_score"?'),
    "option type": (HEAD + "  a: {uses: verify, with: {min_score: true}}", 4, "must be a number"),
    "option range": (HEAD + "  a: {uses: verify, with: {min_score: 101}}", 4, "at most 100"),
    "option nan": (HEAD + "  a: {uses: verify, with: {min_score: .nan}}", 4, "must be a number"),
    "output above": (HEAD + "  a: {run: [x], outputs: [b/../..]}", 4, "`clean` deletes outputs"),
    "one output": (HEAD + "  a: {run: [x], outputs: [o]}\n  b: {run: [x], outputs: [./o]}", 5, 'both write "o"'),
    "undefined": (HEAD + "  a: {run: ['{{ ouput }}']}", 4, 'Did you mean "output"?'),
    "undefined with no target": (HEAD + "  a: {run: ['{{ slice }}'], each: target}", 4, "`each: slice`"),
    "template syntax": (HEAD + "  a: {run: ['{{ output']}", 4, "the template"),
    "sandbox": (HEAD + "  a: {run: ['{{ output.__class__.__mro__ }}']}", 4, "unsafe"),
    "power": (HEAD + "  a: {run: ['{{ 9 ** (9 ** 9) }}']}", 4, "not allowed"),
    "size": ("#" * 300_000, 1, "larger than 256 KiB"),
    "depth": ("a: " + "[" * 200, 1, "more than 32 deep"),
    "alias of itself": ("a: &a [*a]", 1, "more than 32 deep"),
}


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_told_with_its_line(here, text, line, words):
    with pytest.raises(UsageError) as raised:
        from_text(here.root, text)
    assert str(raised.value).startswith(f"pipeline.yaml:{line}: ")
    assert words in str(raised.value)


def test_aliases_may_not_expand_without_bound(here):
    with pytest.raises(UsageError, match="aliases expanded"):
        from_text(here.root, BOMB)


def test_bad_input_exits_3_before_any_work_and_is_recorded(here):
    here.write("s.py", "def run(context): pass")
    here.stages("a: {uses: ./s.py}", "b: {uses: ./s.py, needs: [c]}")
    assert here.ran("a", expect=3) == []
    assert (here.last_run()["command"], here.last_run()["exit_code"]) == ("a", 3)


def test_every_key_of_a_target_arrives(here):
    here.write("t/a", "")
    keys = "tests: [./t/a]|mutate: ['!x']|exclude: [e/]|inputs: [../i]|slices: {2024: [s]}|runner: stock|max_silence: 5"
    text = TARGET + "".join(f"    {key}\n" for key in [*keys.split("|"), "shim: {exclude: [q]}"])
    pipeline = from_text(here.root, text)
    lists = ("t/a",), ("!x",), ("e",), ("../i",)
    assert pipeline.targets == (Target("lib", "toy", "src", *lists, {"2024": ("s",)}, {}, "stock", 5, Shim(("q",))),)
    assert [slice.name for slice in pipeline.slices] == ["2024", "lib"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16-be"],
)
def test_a_file_as_windows_saves_it_is_read(here, save):
    here.write("pipeline.yaml", save(TARGET.replace("src", "café [1]")))
    assert load(here.root).targets[0].project == "café [1]"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_the_comment_beside_an_exclusion_is_its_reason_up_to_the_end_of_the_line(here, line_break):
    text = TARGET + "    exclude:\n      - gen  # generated\n    runner: stock\n"
    assert from_text(here.root, text.replace("\n", line_break)).targets[0].exclude[0].reason == "generated"


def test_a_file_in_a_legacy_code_page_is_refused(here):
    here.write("pipeline.yaml", TARGET.replace("src", "café").encode("cp1252"))
    with pytest.raises(UsageError, match=r"pipeline\.yaml:6: .*Save the file as UTF-8"):
        load(here.root)


def test_off_and_dates_are_text_and_merges_work(here):
    here.write("s.py", "def run(context): pass")
    here.stages("a: {uses: ./s.py, with: &w {x: off, y: 2024-01-01, z: 1}}", "b: {uses: ./s.py, with: {z: 2, <<: *w}}")
    assert load(here.root).steps[1].options == {"x": "off", "y": "2024-01-01", "z": 2}


def test_a_template_may_give_a_number(here, monkeypatch):
    monkeypatch.setenv("LEAST", "62.5")
    here.stages("a: {uses: verify, with: {min_score: '{{ env.LEAST }}'}}")
    assert load(here.root).steps[0].options == {"min_score": 62.5}


def test_the_file_is_found_above_or_named(here, monkeypatch):
    here.write("s.py", "import os\ndef run(context): assert os.path.samefile('.', context.root)")
    here.stages("a: {uses: ./s.py}")
    here.write("deep/er/other.yml", HEAD + "  b: {uses: ../../s.py}")
    monkeypatch.chdir(here.root / "deep")
    assert here.ran("a") == ["a"]
    assert here.ran("-f", "er/other.yml", "b") == here.ran("b", "--file=er/other.yml") == ["b"]
    assert "does not exist" in here.call("-f", "gone.yaml", "a", expect=3)


def test_without_a_pipeline_nothing_is_written(here):
    assert "mutaflow init" in here.call("verify", expect=3)
    assert list(here.root.iterdir()) == []


def test_the_tree_holds_projects_above_but_none_of_our_files_or_outputs(here):
    for path in ("../lib/a.cs", "dodo.py", "mutation-baseline.json", "site/x.html", "lib.svg", "data.svg"):
        here.write(path, "")
    here.stages(
        "a: {run: [x], each: slice, outputs: [site, '{{ slice }}.svg']}",
        targets="{lib: {engine: toy, project: ../lib}}",
    )
    assert list(load(here.root).tree.files) == ["../lib/a.cs", "data.svg"]
