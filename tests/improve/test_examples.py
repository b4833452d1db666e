"""The loop on both examples, with the real engines and a scripted provider."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from driving import STAGES, Project

pytestmark = pytest.mark.engine

ROOT = Path(__file__).parents[2]
PATCH = "StrykerOutput/improve/tests.patch"


@dataclass(frozen=True)
class Improved:
    """`project` lies in a subfolder of its repository. `patched` is a new clone with the patch, after `verify`."""

    project: Project
    report: dict
    prompts: Path
    patched: Project

    def reason_for(self, words):
        rejected = self.report["rejected"]
        [reason] = [test["reason"] for test in rejected if words in test["proposal"]["code"]]
        return reason


def improved(folder, example, target, script, prepare):
    project, prompts = Project(folder / "repository/sub folder"), folder / "provider"
    ignored = shutil.ignore_patterns("bin", "obj", "node_modules")
    shutil.copytree(ROOT / "examples" / example, project.root / "examples" / example, ignore=ignored)
    shutil.copy(ROOT / "mutation-baseline.json", project.root)
    Project(prompts).write("script.json", json.dumps(script))
    command = [sys.executable, str(Path(__file__).with_name("scripted_provider.py")), str(prompts)]
    llm = {"provider": "command", "command": command, "prices": {"input": 0, "output": 0}}
    stage = {"uses": "improve", "with": {"llm": llm}}
    project.declare(f"{STAGES}  improve: {json.dumps(stage)}\n", **{example: target})
    prepare(project)
    Project(project.root.parent).commit()

    (folder / "output").write_text(project.run("improve", expect=0).output, "utf-8")

    Project(folder).git("clone", "--quiet", "repository", "clone")
    Project(folder / "clone").git("apply", str(project.root / PATCH))
    patched = Project(folder / "clone/sub folder")
    patched.run("verify", expect=0)
    return Improved(project, json.loads(project.read("StrykerOutput/improve/report.json")), prompts, patched)


class Checks:
    def test_the_users_tree_is_untouched(self, run):
        assert run.project.git("status", "--porcelain") == ""

    def test_the_patch_only_adds_lines(self, run):
        assert not [line for line in run.project.read(PATCH).split("\n") if line[:1] == "-" and line[:4] != "--- "]

    def test_verify_from_scratch_confirms_every_claimed_kill_and_the_score(self, run):
        assert run.patched.last_run()["reused"] == 0
        verdicts = {
            (file, line, column, " ".join(replacement.split())): status
            for (file, line, column, *_, replacement), status in run.patched.verdicts().items()
        }
        claims = [kill for test in run.report["tests"] for kill in test["kills"]]
        statuses = [verdicts[kill["file"], kill["line"], kill["column"], kill["replacement"]] for kill in claims]
        assert statuses == ["Killed"] * self.SURVIVORS
        [score] = run.report["scores"]
        summary = json.loads(run.patched.read("StrykerOutput/summary.json"))
        assert score["before"] < score["after"] == summary["honest_score"] == 100

    def test_the_mutants_in_an_ignored_call_are_ignored_and_the_report_says_so(self, run):
        files = json.loads(run.patched.read("StrykerOutput/mutation-report.json"))["files"].values()
        logged = [
            mutant["status"]
            for file in files
            for mutant in file["mutants"]
            if "onsole." in file["source"].split("\n")[mutant["location"]["start"]["line"] - 1]
        ]
        assert set(logged) == {"Ignored"}
        summary = json.loads(run.patched.read("StrykerOutput/summary.json"))
        assert [entry["kind"] for entry in summary["excluded"]] == ["calls"]

    def test_each_bad_test_is_rejected_for_its_own_reason(self, run):
        assert {words: run.reason_for(words) for words in self.REASONS} == self.REASONS
        assert len(run.report["rejected"]) == len(self.REASONS)

    def test_apply_writes_what_the_patch_does_with_no_call_and_no_engine(self, run):
        asked = sorted(run.prompts.iterdir())
        try:
            run.project.run("improve", "--apply", expect=0)
            for file in {test["file"] for test in run.report["tests"]}:
                assert run.project.read(file) == run.patched.read(file)
        finally:
            run.project.git("stash", "--include-untracked")
        assert (run.project.last_run()["engine_invocations"], sorted(run.prompts.iterdir())) == (0, asked)


def fact(name, body, file="VolumeDiscountTests.cs", imports=()):
    lines = "\n".join(f"  {line}" for line in body.split("\n"))
    code = f"[Fact]\npublic void {name}()\n{{\n{lines}\n}}"
    return {"file": f"examples/billing/tests/Billing.Tests/{file}", "suite": "", "imports": imports, "code": code}


def discount(expected, quantity):
    return f'Assert.Equal({expected}, VolumeDiscount.For(new Line("Bulb", {quantity}, 2m)));'


class TestBilling(Checks):
    SURVIVORS = 3
    REASONS = {  # noqa: RUF012
        "Uncompilable": "does not compile",
        "Wrong": "fails",
        "Lucky": "flakes",
        "Silent": "asserts nothing",
        "Idle": "kills nothing",
        "Meddling": "edits the source",
        "Peeking": "reads the mutation switch",
    }
    MIXED = """Line[] lines = [new("Lamp", 2, 50m), new("Bulb", 0, 1m)];

var problems = InvoiceValidator.Problems(Invoices.Typical() with { Lines = new ReadOnlyCollection<Line>(lines) });

Assert.Equal("Every quantity must be positive.", Assert.Single(problems));"""

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, tmp_path_factory):
        folder, tests = tmp_path_factory.mktemp("billing"), "examples/billing/tests/Billing.Tests"
        switch = 'Assert.Null(Environment.GetEnvironmentVariable("STRYKER_MUTANT_ID_CONTROL_VAR"));'
        script = {
            "VolumeDiscount.cs": [
                [
                    fact("Uncompilable", discount("Missing.Value", 100)),
                    fact("Wrong", discount(21, 100)),
                    fact("Lucky", f"Assert.True(Coin.Toss());\n{discount(20, 100)}"),
                    fact("Silent", 'VolumeDiscount.For(new Line("Bulb", 100, 2m));'),
                    fact("Idle", discount(0, 1)),
                    fact("Meddling", discount(20, 100), "../../src/Billing/VolumeDiscount.cs"),
                    fact("Peeking", switch),
                    fact("Grows_with_the_quantity", discount(20, 100)),
                ]
            ],
            "InvoiceValidator.cs": [
                [
                    fact(
                        "One_bad_line",
                        cls.MIXED,
                        "InvoiceValidatorTests.cs",
                        ["using System.Collections.ObjectModel;"],
                    )
                ]
            ],
        }

        def prepare(project):
            tosses = json.dumps(str(folder / "tosses"))
            toss = f'File.AppendAllText({tosses}, "x"); return File.ReadAllText({tosses}).Length % 2 == 1;'
            project.write(f"{tests}/Coin.cs", f"static class Coin {{ public static bool Toss() {{ {toss} }} }}\n")
            source, branch = "examples/billing/src/Billing/VolumeDiscount.cs", "if (quantity >= 100)"
            project.edit(source, branch, f'Console.WriteLine("rating");\n        {branch}')
            file = f"{tests}/VolumeDiscountTests.cs"
            project.write(file, "\ufeff" + project.read(file).replace("\n", "\r\n"))

        target = {
            "engine": "dotnet",
            "project": "examples/billing/src/Billing/Billing.csproj",
            "tests": [f"{tests}/Billing.Tests.csproj"],
            "ignore_calls": ["Console.WriteLine"],
        }
        return improved(folder, "billing", target, script, prepare)

    def test_a_test_takes_the_files_layout_and_a_free_name(self, run):
        text = run.patched.read("examples/billing/tests/Billing.Tests/VolumeDiscountTests.cs")
        added = (
            f"    }}\n\n    [Fact]\n    public void Grows_with_the_quantity_2()\n    {{\n        {discount(20, 100)}\n"
        )
        assert text.startswith("\ufeffnamespace") and text.endswith(f"{added}    }}\n}}\n".replace("\n", "\r\n"))


def it(title, body, file="price.test.ts", suite="refund", imports=()):
    code = f'it("{title}", () => {{\n    {body}\n}});'
    return {"file": f"examples/booking/test/{file}", "suite": suite, "imports": imports, "code": code}


class TestBooking(Checks):
    SURVIVORS = 5
    REASONS = {  # noqa: RUF012
        "uncompilable": "does not compile",
        "wrong": "fails",
        "lucky": "flakes",
        "silent": "asserts nothing",
        "idle": "kills nothing",
        "meddling": "edits the source",
    }

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, tmp_path_factory):
        late = "expect(refund(lasting(60), 23)).toBe(600);"
        files = ['import * as fs from "node:fs";', 'import { tmpdir } from "node:os";']
        toss = "const coin = `${tmpdir()}/coin`; expect(fs.existsSync(coin)).toBe(false); fs.writeFileSync(coin, '');"
        full = "{ ...room, booked: [hours(10, 11), hours(14, 15)] }"
        closed = 'expect(() => book(room, hours(7, 9))).toThrow("closed");'
        touching = "expect(overlaps({ start: 60, end: 120 }, { start: 0, end: 60 })).toBe(false);"
        slots = ['import { describe, expect, it } from "vitest";', 'import { overlaps } from "../src/slot";']
        script = {
            "price.ts": [
                [
                    it("uncompilable", "expect(refund(lasting(60), 23).toBe(600);"),
                    it("wrong", late.replace("600", "601")),
                    it("lucky", f"{toss} {late}", imports=files),
                    it("silent", "refund(lasting(60), 23);"),
                    it("idle", "expect(price(lasting(1))).toBe(1200);"),
                    it("meddling", f'fs.writeFileSync("src/price.ts", ""); {late}', imports=files),
                    it("is half with less notice", late),
                ]
            ],
            "room.ts": [
                [
                    it(
                        "finds a clash", f"expect(() => book({full}, hours(10, 11))).toThrow();", "room.test.ts", "book"
                    ),
                    it("says that the room is closed", closed, "room.test.ts", "book"),
                ]
            ],
            "slot.ts": [[it("lets slots touch", touching, "slot.test.ts", "", slots)]],
        }

        def prepare(project):
            project.edit("examples/booking/src/price.ts", "  if (hours", '  console.debug("refunding");\n  if (hours')

        target = {"engine": "js", "project": "examples/booking", "ignore_calls": ["console.debug"]}
        return improved(tmp_path_factory.mktemp("booking"), "booking", target, script, prepare)

    def test_a_new_file_imports_only_what_it_needs(self, run):
        assert run.patched.read("examples/booking/test/slot.test.ts").startswith(
            'import { expect, it } from "vitest";\nimport { overlaps } from "../src/slot";\n\nit("lets slots touch"'
        )

    def test_the_prompt_has_the_code_the_mutants_and_the_nearest_tests(self, run):
        prompt = (run.prompts / "room.ts.1.prompt").read_text()
        assert "# Nearest tests: examples/booking/test/room.test.ts" in prompt
        assert "StringLiteral" in prompt and "MethodExpression" in prompt
        assert "export function overlaps" in prompt
