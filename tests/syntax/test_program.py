"""Names, offsets, probes and errors."""

import pytest
from syntax import samples

from mutaflow.model.text import Span


def names(program):
    return [node.name for node in program.nodes]


def hashes_of(program):
    return [node.hash for node in program.nodes]


def probed(reader, folder):
    """What each probe makes of its function's line, by the function's name."""
    [(path, code)] = samples.SHAPES[reader.language].items()
    program, text = reader.program(folder, {path: code}), reader.text(code)
    found = []
    for probe in program.probes(path):
        changed = text.replace(probe.span, f"{probe.before}X;{probe.after}")
        assert changed.line_count == text.line_count
        assert program.node_at(path, probe.body) == probe.node
        found.append(changed.line(text.position(probe.span.start).line).strip())
    return found


def check_layouts(reader, folder):
    hashes = set()
    for seed in samples.SEEDS:
        [(path, code)] = samples.laid_out(reader.language, seed).items()
        program, text = reader.program(folder, {path: code}), reader.text(code)
        file = program.files[path]
        spans = list(map(Span, file.starts, file.ends))
        assert [text.cut(span) for span in spans] == samples.TOKENS[reader.language], seed
        assert [text.span(text.location(span)) for span in spans] == spans, seed
        hashes.add((file.hash, *hashes_of(program)))
    assert len(hashes) == 1


def test_csharp_tokens_keep_their_offsets_and_hash_in_any_layout(csharp_reader, tmp_path):
    check_layouts(csharp_reader, tmp_path)


def test_javascript_tokens_keep_their_offsets_and_hash_in_any_layout(javascript_reader, tmp_path):
    check_layouts(javascript_reader, tmp_path)


def test_csharp_members_are_named_by_their_signatures(csharp_reader, tmp_path):
    program = csharp_reader.program(tmp_path, samples.SHAPES["csharp"])
    assert [name.removeprefix("Shop.Tax`1.") for name in names(program)] == [
        *("<file>", "Shop.Tax`1", "Table", "_a,_b", ".cctor()", ".ctor(int)", "Size", "this(int)", "Rate(decimal)"),
        *("Rate`1(ref U, int)", "Run()", "Count()", "operator int(Tax<T>)", "operator +(Tax<T>, Tax<T>)"),
        *("IDisposable.Dispose()", "Excluded()", "Disabled()", "Kind"),
    ]


def test_javascript_declarations_and_members_are_named(javascript_reader, tmp_path):
    program = javascript_reader.program(tmp_path, samples.SHAPES["javascript"])
    assert names(program) == [
        *("<file>", "import x", "a", "b", "rate", "strict", "empty"),
        *("Tax", "Tax.static of", "Tax.get size", "Tax.#hidden", "disabled"),
    ]


def test_rare_csharp_declarations_keep_the_names_that_baselines_hold(csharp_reader, tmp_path):
    program = csharp_reader.program(tmp_path, samples.RARE_SHAPES["csharp"])
    assert [name.removeprefix("A.B.C.") for name in names(program)] == [
        *("<file>", "<top-level>", "[One,Two]", "global using System.IO"),
        *("R", "R.Finalize()", "R.E", "R.S`2", "R.S`2.F(out int, in int[])"),
        *("R#2", "R.operator checked -(R)", "X", "X.extension(string).Size", "D`1"),
    ]


def test_rare_javascript_declarations_keep_the_names_that_baselines_hold(javascript_reader, tmp_path):
    program = javascript_reader.program(tmp_path, samples.RARE_SHAPES["javascript"])
    assert [name.replace('"a b" >', ">") for name in names(program)] == [
        *("<file>", "import a", "import c", "exports.One", "exports.One.m"),
        *("exports", "exports.two", "exports.three", "exports#2", "exports.m"),
        *("<file>", "import all", "import legacy", "export every", "type Shape", "over signature", "over"),
        *("Base", "Base.size signature", 'Base.["a"+1]', "Base.static []", "Base.set x"),
        *("Outer", "left,first", "Made", "Made.m", "default"),
        *('"a b"', "> shared", '> "row %d"', "> <f83422>", "> <f83422> > `n ${n}`", '> "twice"', '> "twice"#2'),
    ]


def test_csharp_probes_put_a_statement_first(csharp_reader, tmp_path):
    assert probed(csharp_reader, tmp_path) == [
        "static Tax() {X; Start(); }",
        "public Tax(int a) { X;  _a = a; }",
        "public int Size { get { X; return  1; } }",
        "public int this[int i] { get { X; return  i; } set => _a = value; }",
        "public int this[int i] { get => i; set { X;  _a = value; } }",
        "public decimal Rate(decimal net) {X; return net * 2; }",
        "public decimal Rate<U>(ref U net, int n = 0) { X;  throw new Exception(); }",
        "public async Task Run() { X;  await Go(); }",
        "public async Task<int> Count() { X; return  await Go(); }",
        "public static implicit operator int(Tax<T> tax) { X; return  1; }",
        "public static int operator +(Tax<T> a, Tax<T> b) { X; return  2; }",
    ]


def test_javascript_probes_put_a_statement_first(javascript_reader, tmp_path):
    assert probed(javascript_reader, tmp_path) == [
        "export const a = 1, b = () => { X; return ({ x }) };",
        "export function rate(net: number) {X; return [1].map(() => net * 2); }",
        'function strict() { "use strict";X;',
        "export default class Tax { static of() {X; return 1; } get size() { return 2; } #hidden = 3; }",
        "export default class Tax { static of() { return 1; } get size() {X; return 2; } #hidden = 3; }",
    ]


@pytest.mark.parametrize(
    ("part", "name"),
    [("net * 2", "rate"), ("3", "Tax.#hidden"), ("return 1; } get", "Tax"), ("import", "<file>"), ("1, b", "<file>")],
)
def test_a_span_belongs_to_the_innermost_declaration_that_holds_it(recorded_reader, tmp_path, part, name):
    [(path, code)] = samples.SHAPES["javascript"].items()
    program = recorded_reader.program(tmp_path, {path: code})
    start = code.index(part)
    assert program.nodes[program.node_at(path, Span(start, start + len(part)))].name == name


def test_a_class_s_text_leaves_out_its_members(recorded_reader, tmp_path):
    [(path, code)] = samples.SHAPES["javascript"].items()
    program = recorded_reader.program(tmp_path, {path: code})
    spans = program.spans(names(program).index("Tax"))
    assert [code[start:end] for start, end in spans] == ["export default class Tax {", "}"]


def test_moving_a_file_changes_no_name_or_hash(recorded_reader, tmp_path):
    [code] = samples.SHAPES["javascript"].values()
    here, there = (recorded_reader.program(tmp_path, {path: code}) for path in ("a.ts", "deep/b [1].ts"))
    assert names(here) == names(there)
    assert hashes_of(here) == hashes_of(there)


def test_csharp_that_does_not_parse_says_where(csharp_reader, tmp_path):
    assert csharp_reader.program(tmp_path, samples.BROKEN["csharp"]).files["B.cs"].error.startswith("2:10: ")


def test_javascript_that_does_not_parse_says_where(javascript_reader, tmp_path):
    program = javascript_reader.program(tmp_path, samples.BROKEN["javascript"])
    assert program.files["b.js"].error == "2:9: Unexpected token"


def test_deeply_nested_csharp_is_read(csharp_reader, tmp_path):
    assert "D.F()" in names(csharp_reader.program(tmp_path, samples.DEEP["csharp"]))


def test_deeply_nested_javascript_is_read(javascript_reader, tmp_path):
    assert "f" in names(javascript_reader.program(tmp_path, samples.DEEP["javascript"]))
