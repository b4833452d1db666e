"""What is turned away before anything runs. None of these tests is ever executed."""

import pytest
from improve.parsing import admit

from mutaflow.improve.protocol import Rejection

OK = "Assert.Equal(2, Tax.Of(1));"
CSHARP = {
    None: [
        OK,
        "Tax.Of(1).Should().Be(2);",
        "Tax.Of(1).ShouldBe(2);",
        "Assert.That(Tax.Of(1), Is.EqualTo(2));",
        "Assert.ThrowsException<Exception>(() => Tax.Of(0));",
        "var log = new Mock<ILog>(); Tax.Of(1, log.Object); log.Verify(it => it.Write());",
        f'var file = Path.Combine(Path.GetTempPath(), "a.cs"); File.WriteAllText(file, ""); {OK}',
        'Assert.Equal(2, Tax.Parse(File.ReadAllText("rates.csv")));',
        f"order.Process(); var draw = new Random(1); {OK} // Process.Start",
    ],
    "does not compile": ["Assert.Equal(2, Tax.Of(1);"],
    "is not one plain test": [f"{OK} }} [Fact] public void B() {{ {OK}", f"\n#if DEBUG\n{OK}\n#endif\n"],
    "asserts nothing": [
        "Tax.Of(1); // Assert.Equal(2, Tax.Of(1));",
        "Tax.Of(1); Assert.True(true);",
        "var tax = Tax.Of(1); Assert.Equal(tax, tax);",
        "Tax.Of(1); Assert.That(1, Is.EqualTo(1));",
        "Tax.Of(1); Assert.Pass();",
    ],
    "flakes": [f"Assert.True(new Random().Next(2) == 0); {OK}", f"Assert.True(System.Random.Shared.Next(2) < 1); {OK}"],
    "reads the source": [
        'Assert.Contains(">=", File.ReadAllText("../src/Tax.cs"));',
        "Assert.Equal(3, typeof(Tax).Assembly.GetTypes().Length);",
    ],
    "reads the mutation switch": [
        'Assert.Null(Environment.GetEnvironmentVariable("STRYKER_MUTANT_FILE"));',
        "Assert.Empty(Environment.GetEnvironmentVariables());",
    ],
    "starts or ends a process": [f'System.Diagnostics.Process.Start("true"); {OK}', f"Environment.Exit(0); {OK}"],
    "opens a socket": [f"using var client = new HttpClient(); {OK}", f"TcpClient client = new(); {OK}"],
    "edits the source": [f'File.WriteAllText("src/Tax.cs", ""); {OK}'],
    "writes outside a temp folder": [
        f'File.AppendAllText("out.txt", ""); {OK}',
        f'File.Delete(Path.Combine(Path.GetTempPath(), "../a")); {OK}',
        f'using var writer = new StreamWriter("out.txt"); {OK}',
    ],
}

FINE = "expect(tax(1)).toBe(2);"
IMPORTS = (
    'import fs from "node:fs";',
    'import { join } from "node:path";',
    'import { tmpdir } from "node:os";',
    'import { equal } from "node:assert/strict";',
    'import { execSync as go } from "node:child_process";',
)
JAVASCRIPT = {
    None: [
        FINE,
        "equal(tax(1), 2);",
        "expect(tax(1) > 1).to.be.true;",
        "tax(1).should.equal(2);",
        "await expect(tax(0)).rejects.toThrow();",
        "expect(tax(1)).toMatchInlineSnapshot(`2`);",
        f'const folder = fs.mkdtempSync(join(tmpdir(), "a")); fs.writeFileSync(join(folder, "a.js"), ""); {FINE}',
        'expect(tax(fs.readFileSync("test/rates.csv"))).toBe(2);',
        f'process.env.RATE = "2"; vi.spyOn(Math, "random").mockReturnValue(0); {FINE}',
    ],
    "does not compile": ["expect(tax(1).toBe(2);"],
    "is not one plain test": [f'{FINE} }}); it.only("b", () => {{ {FINE}'],
    "asserts nothing": [
        "tax(1); // expect(tax(1)).toBe(2);",
        "expect(tax(1));",
        "expect(tax(1)).toBeTruthy;",
        "tax(1); expect(true).toBe(true);",
        "expect(tax(1)).toBe(tax(1));",
        "expect.assertions(0); tax(1);",
    ],
    "flakes": [f"expect(Math.random()).toBeLessThan(0.5); {FINE}"],
    "reads the source": [
        'expect(fs.readFileSync("src/tax.ts", "utf8")).toContain(">=");',
        'expect(tax.toString()).toContain(">=");',
        'expect(await import("../src/tax.ts?raw")).toContain(">=");',
    ],
    "reads the mutation switch": [
        "expect(globalThis.__stryker__).toBeUndefined();",
        "expect(Object.keys(process.env)).toHaveLength(3);",
    ],
    "starts or ends a process": [f'go("true"); {FINE}', f'require("child_process").fork("a"); {FINE}'],
    "opens a socket": [f"await fetch(address); {FINE}", f'(await import("node:net")).createServer(); {FINE}'],
    "edits the source": [f'fs.writeFileSync("src/tax.ts", ""); {FINE}'],
    "writes outside a temp folder": [
        f'fs.rmSync(join(tmpdir(), "..", "a")); {FINE}',
        f'await fs.promises.writeFile("out.txt", ""); {FINE}',
        "expect(tax(1)).toMatchSnapshot();",
    ],
    "breaks existing tests": [f'vi.mock("../src/tax"); {FINE}'],
}


@pytest.mark.parametrize(
    ("cases", "path", "host", "imports", "code"),
    [
        (CSHARP, "tests/TaxTests.cs", "public class TaxTests\n{\n}\n", (), "[Fact] public void A() {{ {} }}"),
        (
            JAVASCRIPT,
            "test/a.test.ts",
            'import { tax } from "../src/tax";\n',
            IMPORTS,
            'it("a", async () => {{ {}\n}});',
        ),
    ],
    ids=["csharp", "javascript"],
)
def test_each_test_is_admitted_or_rejected_for_its_own_reason(cases, path, host, imports, code, tmp_path):
    expected = {body: reason for reason, bodies in cases.items() for body in bodies}
    proposals = [(path, "", imports, code.format(body + "\n" * ("//" in body))) for body in expected]

    found = admit(tmp_path, {path: host}, proposals)

    reasons = [each.reason if isinstance(each, Rejection) else None for each in found]
    assert dict(zip(expected, reasons, strict=True)) == expected
