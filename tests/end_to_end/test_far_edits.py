"""Ways to change a verdict without naming, or even running, what was edited.

Each area adds a fee to a price. While the fee is 0, the mutant that subtracts it survives; the edit, marked
«before|after», makes it 2. All edits are made at once, and one area has none, so it must not be tested again.
"""

import re

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

CSHARP = {
    "Unedited": ("Fee.Of()", "public static class Fee { public static int Of() => 0; }"),
    "Conversion": ("new Fee()", "public struct Fee { public static implicit operator int(Fee fee) => «0|2»; }"),
    "Override": (
        "EqualityComparer<object>.Default.GetHashCode(new Fee())",
        "public class Fee { public override int GetHashCode() => «0|2»; }",
    ),
    "EnumOrder": ("(int)Fee.Usual", "public enum Fee { «Usual, Low, High|Low, High, Usual» }"),
    "Overload": (
        "Fee.Of(1)",
        "public static class Fee { public static int Of(long n) => 0; «|public static int Of(int n) => 2;» }",
    ),
    "Extension": (
        "new Fee().Of()",
        "public class Fee { «|public int Of() => 2;» }"
        "public static class Fees { public static int Of(this Fee f) => 0; }",
    ),
    "StaticConstructor": (
        "Fee.Value",
        "public static class Fee { public static readonly int Value; static Fee() => Value = «0|2»; }",
    ),
    "Injection": (
        "Wiring.Fee.Amount()",
        "public interface IFee { int Amount(); } public class Flat : IFee { int IFee.Amount() => «0|2»; }"
        "public static class Wiring { public static IFee Fee => new Flat(); }",
    ),
    "Disposal": (
        "Till.Close(new Fee())",
        "public class Fee : IDisposable { public int Paid; public void Dispose() => Paid = «0|2»; }"
        "public static class Till { public static int Close(Fee fee) { using (fee) { } return fee.Paid; } }",
    ),
    "Enumerator": (
        "Till.Head(new Fee())",
        "public class Fee { public IEnumerator<int> GetEnumerator() => Enumerable.Repeat(«0|2», 1).GetEnumerator(); }"
        "public static class Till { public static int Head(Fee fee) { foreach (var n in fee) return n; return 0; } }",
    ),
    "Attributes": (
        "((RateAttribute)Attribute.GetCustomAttribute(typeof(Fee), typeof(RateAttribute))!).Rate",
        "public class RateAttribute(int rate) : Attribute { public int Rate => rate; } [Rate(«0|2»)] public class Fee;",
    ),
    "Directive": (
        "Fee.Value",
        "public static class Fee {\n#if «PAID|!PAID»\npublic const int Value = 2;\n"
        "#else\npublic const int Value = 0;\n#endif\n}",
    ),
    "BaseClass": (
        "new Fee().Of()",
        "public class Free { public int Of() => 0; } public class Paid { public int Of() => 2; }"
        "public class Fee : «Free|Paid»;",
    ),
    "Alias": (
        "Fee.Of()",
        "using Chosen = Lib.Alias.«Free|Paid»; public class Free { public const int N = 0; }"
        "public class Paid { public const int N = 2; } public static class Fee { public static int Of() => Chosen.N; }",
    ),
    "OtherProject": ("Rates.Table.Fee()", ""),
}
CSHARP_TESTS = {
    "Fixture": "public class Fees { public int Fee = «0|2»; } public class Tests(Fees fees) : IClassFixture<Fees> {"
    " [Fact] public void Adds() => Assert.True(Price.Total(10, fees.Fee) >= 10); }",
    "BaseSetUp": "public abstract class Base { protected int Fee; protected Base() { Fee = «0|2»; } }"
    "public class Tests : Base { [Fact] public void Adds() => Assert.True(Price.Total(10, Fee) >= 10); }",
    "Rows": "public class Tests { public static TheoryData<int[]> Fees => [new[] { «0|2» }];"
    '[Theory, MemberData("Fees")] public void Adds(int[] fee) => Assert.True(Price.Total(10, fee[0]) >= 10); }',
}

JAVASCRIPT = {
    "unedited": ("fee()", {"fee": "export const fee = () => 0;"}),
    "barrel": (
        "fee",
        {"fee": "export * from './«free|paid»'; export * as other from './«paid|free»';"}
        | {"free": "export const fee = 0;", "paid": "export const fee = 2;"},
    ),
    "renamed": ("fee", {"fee": "const free = 0, paid = 2; export { «free|paid» as fee };"}),
    "getter": ("fee.amount", {"fee": "class Fee { get amount() { return «0|2»; } } export const fee = new Fee();"}),
    "coercion": ("(fee as any)", {"fee": "export const fee = { valueOf: () => «0|2» };"}),
    "inheritance": (
        "new fee().amount",
        {
            "fee": "import { Base } from './base'; export class fee extends Base {}",
            "base": "export class Base { amount = «0|2»; }",
        },
    ),
    "enums": ("fee.Usual", {"fee": "export enum fee { «Usual, Low, High|Low, High, Usual» }"}),
    "defaults": ("fee()", {"fee": "export function fee(amount = «0|2») { return amount; }"}),
    "effect": (
        "fee.amount",
        {"fee": "import './tariff'; export { fee } from './state';", "state": "export const fee = { amount: 0 };"}
        | {"tariff": "import { fee } from './state'; fee.amount = «0|2»;"},
    ),
    "dynamic": ("fee", {"fee": "export const { fee } = await import('./late');", "late": "export const fee = «0|2»;"}),
    "iterator": ("[...fee][0]", {"fee": "export const fee = { *[Symbol.iterator]() { yield «0|2»; } };"}),
}
_ADDS = "expect(total(10, {})).toBeGreaterThanOrEqual(10)"
JAVASCRIPT_TESTS = {
    "table": f"const fees = [«0|2»]; test.each(fees)('adds', (fee) => {_ADDS.format('fee')});",
    "suite": f"describe('fees', () => {{ const fee = «0|2»; test('adds', () => {_ADDS.format('fee')}); }});",
    "mock": "import { fee } from '../../src/mock/fee'; vi.mock('../../src/mock/fee', () => ({ fee: «0|2» }));"
    f"test('adds', () => {_ADDS.format('fee')});",
}


def csharp_files():
    """The graph follows names, so each area gets names of its own."""
    for path, text in _csharp_files():
        area = next((each for each in (*CSHARP, *CSHARP_TESTS) if f"namespace Lib.{each}" in text), "")
        yield (
            path,
            re.sub(r"(?<!Table\.)\b(Fees?|Of|Price|Total|Tests|Adds|Till|Free|Paid|Value)\b", rf"\1{area}", text),
        )


def _csharp_files():
    for area, (fee, code) in CSHARP.items():
        yield f"src/Lib/{area}/Fee.cs", f"namespace Lib.{area};\n{code}\n"
        yield f"src/Lib/{area}/Price.cs", _csharp_price(area, f"int price) => price + {fee}")
        test = "public class Tests { [Fact] public void Adds() => Assert.True(Price.Total(10) >= 10); }"
        yield f"tests/Lib.Tests/{area}.cs", f"using Xunit;\nnamespace Lib.{area}.Checks;\n{test}\n"
    for area, test in CSHARP_TESTS.items():
        yield f"src/Lib/{area}/Price.cs", _csharp_price(area, "int price, int fee) => price + fee")
        yield f"tests/Lib.Tests/{area}.cs", f"using Xunit;\nnamespace Lib.{area}.Checks;\n{test}\n"
    library = (PROJECTS / "dotnet-runs/xunit2/src/Lib/Lib.csproj").read_text()
    reference = '<ItemGroup><ProjectReference Include="../Rates/Rates.csproj" /></ItemGroup></Project>'
    yield "src/Lib/Lib.csproj", library.replace("</Project>", reference)
    yield "src/Rates/Rates.csproj", library
    yield "src/Rates/Table.cs", "namespace Rates;\npublic static class Table { public static int Fee() => «0|2»; }\n"
    yield cases.DOTNET["tests"][0], (PROJECTS / "dotnet-runs/xunit2" / cases.DOTNET["tests"][0]).read_text()


def _csharp_price(area, rest):
    return f"namespace Lib.{area};\npublic static class Price {{ public static int Total({rest}; }}\n"


def javascript_files():
    def test_file(area, body):
        imports = (
            f"import {{ describe, expect, test, vi }} from 'vitest';\nimport {{ total }} from '../../src/{area}/price';"
        )
        return f"test/{area}/price.test.ts", f"{imports}\n{body}\n"

    for area, (fee, modules) in JAVASCRIPT.items():
        yield from ((f"src/{area}/{name}.ts", f"{code}\n") for name, code in modules.items())
        yield (
            f"src/{area}/price.ts",
            f"import {{ fee }} from './fee';\nexport function total(price) {{ return price + {fee}; }}\n",
        )
        yield test_file(area, f"test('adds', () => {_ADDS.format('')});")
    for area, body in JAVASCRIPT_TESTS.items():
        yield f"src/{area}/price.ts", "export function total(price, fee) { return price + fee; }\n"
        yield test_file(area, body)
    yield "src/mock/fee.ts", "export const fee = 0;\n"
    for name in ("package.json", "stryker.conf.json"):
        yield name, (PROJECTS / "js-edits/test-helper/before" / name).read_text()


def write(project, files, side):
    for path, text in files:
        project.write(path, re.sub("«(.*?)\\|(.*?)»", lambda edit: edit[side], text))


def subtractions(project):
    found = project.verdicts().items()
    return {mutant[0].split("/")[-2]: status for mutant, status in found if mutant[-1].startswith("price - ")}


@pytest.mark.parametrize(
    ("files", "target", "areas"),
    [
        (csharp_files, {**cases.DOTNET, "mutate": ["**/Price.cs"]}, [*CSHARP, *CSHARP_TESTS]),
        (javascript_files, {**cases.JS, "mutate": ["**/price.ts"]}, [*JAVASCRIPT, *JAVASCRIPT_TESTS]),
    ],
    ids=["csharp", "javascript"],
)
def test_every_far_edit_is_seen_and_nothing_else_is_tested(tmp_path, files, target, areas):
    project, (unedited, *edited) = Project(tmp_path / "shop"), areas
    write(project, files(), 1)
    project.declare(shop=target)
    project.run("baseline", expect=0)
    assert subtractions(project) == dict.fromkeys(areas, "Survived")
    write(project, files(), 2)
    output = project.run("verify", expect=0).output
    assert subtractions(project) == {unedited: "Survived", **dict.fromkeys(edited, "Killed")}, output
    kept = sum(f"/{unedited}/" in file for file, *_ in project.verdicts())
    assert project.counts()[:2] == (len(project.verdicts()) - kept, kept), output
