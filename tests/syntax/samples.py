"""Every source that these tests parse, and the parsers' recorded answers.

After changing a source or a parser, record again: `./dev python tests/syntax/samples.py`.
"""

import json
import lzma
import random
import re
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mutaflow.languages.dotnet import syntax
from mutaflow.languages.dotnet.syntax import parser
from mutaflow.languages.js import syntax as javascript
from mutaflow.syntax.tree import Source
from mutaflow.system import processes
from mutaflow.system.files import digest
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

HERE = Path(__file__).parent
SYMBOL = "ACTIVE"
EDIT = re.compile("«(.*?)→(.*?)»", re.DOTALL)


@dataclass(frozen=True)
class Case:
    """In cases/*.txt, `«old→new»` is the edit, and `␍` a carriage return.

    `changes` lists the declarations whose hashes differ. `same` says that no file's hash does, and
    `signatures` that each file's signatures do.
    """

    name: str
    before: dict
    after: dict
    expects: dict


def cases(language):
    text = (HERE / "cases" / f"{language}.txt").read_text("utf-8").replace("␍", "\r")
    found = []
    for block in f"\n{text}".split("\n=== ")[1:]:
        head, *files = block.split("\n--- ")
        name, *lines = head.split("\n")
        expects = {key: names.split("; ") for key, _, names in (line.partition(": ") for line in lines)}
        marked = dict(file.split("\n", 1) for file in files)
        before, after = ({path: EDIT.sub(side, code) for path, code in marked.items()} for side in (r"\1", r"\2"))
        found.append(Case(name, before, after, expects))
    return found


TOKENS = {
    "csharp": ["class", "Ä", "{", "string", "F", "(", ")", "=>", '"😀é"', "+", '@"a\r\n😀"', ";", "}"],
    "javascript": ["function", "ä", "(", ")", "{", "f", "(", '"😀é"', ",", "/😀/u", ")", ";", "}"],
}
_GAPS = [" ", "\t", "\n", "\r\n", "\r", " /* 😀\r\n */ ", " // 👩‍👩‍👧 é\r\n", "\u2028"]


def laid_out(language, seed):
    """The language's TOKENS in a random layout."""
    draw = random.Random(seed)
    gaps = [*_GAPS, "\x85"] if language == "csharp" else _GAPS
    body = "".join("".join(draw.choices(gaps, k=draw.randint(1, 3))) + token for token in TOKENS[language])
    return {"a.cs" if language == "csharp" else "a.js": draw.choice(["", "\ufeff"]) + body}


SEEDS = range(20)
SHAPES = {
    "csharp": {
        "A.cs": """namespace Shop;
public class Tax<T> : IDisposable
{
    const string Table = "data/rates.csv";
    int _a, _b;
    static Tax() { Start(); }
    public Tax(int a) => _a = a;
    public int Size => 1;
    public int this[int i] { get => i; set => _a = value; }
    public decimal Rate(decimal net) { return net * 2; }
    public decimal Rate<U>(ref U net, int n = 0) => throw new Exception();
    public async Task Run() => await Go();
    public async Task<int> Count() => await Go();
    public static implicit operator int(Tax<T> tax) => 1;
    public static int operator +(Tax<T> a, Tax<T> b) => 2;
    void IDisposable.Dispose() { }
    [ExcludeFromCodeCoverage] int Excluded() => 1;
    // Stryker disable once all
    int Disabled() => 1;
    enum Kind { One }
}
"""
    },
    "javascript": {
        "a.ts": """import { x } from "./data/rates.csv";
export const a = 1, b = () => ({ x });
export function rate(net: number) { return [1].map(() => net * 2); }
function strict() { "use strict"
  return 1; }
function empty() {}
export default class Tax { static of() { return 1; } get size() { return 2; } #hidden = 3; }
// Stryker disable all
function disabled() { return 1; }
"""
    },
}
RARE_SHAPES = {
    "csharp": {
        "R.cs": """global using System.IO;
using Alias = System.String;
[assembly: Marks.One, Two]
Start();
namespace A.B { namespace C {
  partial record R(int X) { ~R() { } event Action E; struct S<T, U> { void F(out int x, in int[] y) { } } }
  partial record R { public static R operator checked -(R r) => r; }
  static class X { extension(string s) { public int Size => 1; } }
  delegate void D<T>();
} }
"""
    },
    "javascript": {
        "r.ts": """import * as all from "all";
import legacy = require("legacy");
export { all as every };
interface Shape {}
function over(a: string): void;
function over(a: unknown) {}
abstract class Base { abstract size(): number; ["a" + 1]() {} static {} set x(v) {} }
namespace Outer.Inner {}
const { left, right: [first] } = pair, Made = (class { m() {} });
export default () => 1;
describe("a " + `b`, () => {
  const shared = 1;
  it.each([1])("row %d", () => {});
  for (const n of [1, 2]) it(`n ${n}`, () => {});
  it("twice", () => {});
  it("twice", () => {});
});
""",
        "r.cjs": """const { a, b: c } = require("m");
exports.One = class { m() {} };
module.exports = { two() {}, three: class { m() {} } };
module.exports = class { m() {} };
""",
    },
}
BROKEN = {"csharp": {"B.cs": "class B {\n  int F( }"}, "javascript": {"b.js": "let a;\nlet b = = 1;"}}
DEEP = {
    "csharp": {"D.cs": "class D { int F() => " + "1 + " * 1500 + "1; }"},
    "javascript": {"d.js": "const f = () => " + "1 + " * 1500 + "1;"},
}


def released(language):
    """The sources whose baseline and proposals the first release made."""
    root = HERE.parent / "released/recorded/project"
    files = root.glob("billing/src/**/*.cs" if language == "csharp" else "booking/src/*.ts")
    return {file.relative_to(root).as_posix(): file.read_bytes().decode() for file in sorted(files)}


def sources(language):
    trees = [files for case in cases(language) for files in (case.before, case.after)]
    trees += [SHAPES[language], RARE_SHAPES[language], BROKEN[language], DEEP[language]]
    trees += [laid_out(language, seed) for seed in SEEDS]
    trees.append(released(language))
    found = {}
    for path, code in (pair for files in trees for pair in files.items()):
        if language == "csharp":
            source = Source(syntax.read(code.encode()), SYMBOL)
        else:
            source = Source(javascript.read(code.encode()), javascript.dialect_of(path))
        if source.dialect:
            found[key_of(source)] = source
    return found


def key_of(source):
    return digest(f"{source.dialect} {source.text.value}")[:12]


def parse_all(language, babel=None):
    wanted = sources(language)
    batch = list(wanted.values())
    return dict(zip(wanted, parser.dump(batch) if language == "csharp" else javascript.dump(batch, babel), strict=True))


def install_babel(folder, major):
    (folder / "package.json").write_text("{}")
    argv = ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", f"@babel/parser@{major}"]
    finished = processes.capture(argv, cwd=folder)
    assert finished.code == 0, finished.errors
    return folder


@cache
def recorded(language):
    return json.loads(lzma.decompress((HERE / "recorded" / f"{language}.json.xz").read_bytes()))


def program_of(language, root, files):
    for path, code in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(code.encode())
    run = Run(Tree(root, root), 1)
    if language == "csharp":
        return syntax.program(run, dict.fromkeys(files, (SYMBOL,)))
    return javascript.program(run, list(files), lambda: root)


def parse_released_javascript(babel):
    texts = [javascript.read(code.encode()) for code in released("javascript").values()]
    batch = [Source(text, ".ts") for text in texts]
    return dict(zip(map(key_of, batch), javascript.dump(batch, babel), strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("csharp", "javascript"):
            answers = parse_all(name, install_babel(Path(scratch), 7) if name == "javascript" else None)
            if name == "javascript":
                # The release read these with Babel 8, whose template literals give other fingerprints than 7's.
                answers |= parse_released_javascript(install_babel(Path(scratch), 8))
            (HERE / "recorded" / f"{name}.json.xz").write_bytes(lzma.compress(json.dumps(answers).encode()))
