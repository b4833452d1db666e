"""LLM mutants through the command line, with a scripted model and the real engines."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine

JAVASCRIPT = """export function fee(net, rate) {
  // A secret.
  const cap = Math.min(net * rate, 50);
  return net > 10 ? cap : 0;
}
export function span(from, to) {
  // Stryker disable llm: agreed
  // Stryker restore LlmNumber
  return to - from + 1;
}
// Stryker disable llm
export function off(a) {
  return a * 2;
}
"""
JAVASCRIPT_TESTS = """import { test, expect } from 'vitest';
import { fee, span } from '../src/main.js';
test('fee', () => expect(fee(20, 2)).toBe(40));
test('span', () => expect(span(1, 3)).toBe(3));
"""
JAVASCRIPT_CONFIG = """import { withLlmMutators } from '@hughescr/stryker-llm-mutator';
export default await withLlmMutators({
  testRunner: 'vitest',
  plugins: ['@stryker-mutator/*', '@hughescr/stryker-llm-mutator'],
  reporters: ['llm-mutator'],
  llmMutator: { heuristics: { operators: ['NumberLiteralValue'] }, dynamicLLM: { enabled: true } },
});
"""
CSHARP = """public static class Fees
{
    public static int Fee(int net, int rate)
    {
        var cap = System.Math.Min(net * rate, 50);
        if (net < 0) return rate;
        cap += rate;
        return cap;
    }
}
"""
CSHARP_TESTS = "public class Tests { [Xunit.Fact] public void Fee() => Xunit.Assert.Equal(42, Fees.Fee(20, 2)); }"


class Asking(Project):
    def script(self, answers, target, heuristics, **llm):
        (self.root.parent / "script.json").write_text(json.dumps(answers))
        command = [sys.executable, str(Path(__file__).with_name("scripted_model.py")), "../script.json", "../log"]
        llm = {"enabled": True, "command": command, "prices": {"input": 1, "output": 5}, **llm}
        stage = {"uses": "extras", "each": "target", "with": {"heuristics": heuristics, "llm": llm}}
        self.declare(f"stages: {json.dumps({'extras': stage})}", app=target)

    def prompts(self):
        log = self.root.parent / "log"
        return log.read_text().splitlines() if log.exists() else []

    def extras(self):
        report = json.loads(self.read("StrykerOutput/extras/mutation-report.json"))
        return sorted(
            f"{mutant['location']['start']['line']} {mutant['mutatorName']} {mutant['replacement']} {mutant['status']}"
            for entry in report["files"].values()
            for mutant in entry["mutants"]
            if mutant["mutatorName"].startswith("Llm")
        )


def test_a_user_of_the_plug_in_moves_over_pays_once_and_then_uses_the_stored_answers(tmp_path):
    project = Asking(shutil.copytree(PROJECTS / "js-runs" / "base", tmp_path / "project"))
    (project.root / "stryker.conf.json").unlink()
    project.write("stryker.conf.mjs", JAVASCRIPT_CONFIG)
    project.write("src/main.js", JAVASCRIPT)
    project.write("test/main.test.js", JAVASCRIPT_TESTS)
    pairs = [("1", "5"), ("to - from", "from - to"), ("to - from", "process.exit()")]
    value = {"candidates": [{"original": old, "replacement": new} for old, new in pairs]}
    meta = {"fileName": "/elsewhere/src/main.js", "functionName": "span"}
    project.write(".stryker-llm-cache/1.json", json.dumps({"value": value, "model": "haiku", "meta": meta}))

    assert "Imported 1 answer" in project.run("init", expect=0).output
    assert "llm: {enabled: true, provider: claude-cli}" in project.read("pipeline.yaml")

    answers = {"fee(": [("net * rate", "net + rate"), ("net > 10", "net > rate"), ("50", "51"), ("50", "eval('1')")]}
    project.script(answers, {"engine": "js", "project": "."}, {"operators": ["NumberLiteralValue"]}, parallel=2)
    said = project.run("extras", "--dry-run", expect=0).output
    assert "would send 1 function to command, for $0.09" in said
    assert "src/main.js:1 fee" in said
    assert "LlmNumber  1  ->  5" in said
    assert project.prompts() == []

    said = project.run("extras", expect=0).output
    assert "dropped: 2 unsafe, 1 duplicate of a heuristic" in said
    assert "Cost of this run: $0.0100" in said
    verdicts = ["3 LlmArithmetic net + rate Killed", "4 LlmNumber net > rate Survived"]
    assert project.extras() == [*verdicts, "9 LlmArithmetic from - to Ignored", "9 LlmNumber 5 Killed"]
    [prompt] = project.prompts()
    assert "secret" not in prompt

    project.edit("src/main.js", "(net * rate, 50)", "(net*rate, /* at most */ 50)")
    assert "reused the proposals for 2 functions" in project.run("extras", expect=0).output
    assert project.extras()[:2] == verdicts
    assert project.last_run()["engine_invocations"] == 0
    shutil.rmtree(project.root / ".mutaflow")
    project.run("extras", "--frozen", expect=0)
    assert project.extras()[:2] == verdicts

    project.edit("src/main.js", "? cap", "? -cap")
    assert "no answer is stored for 1 function" in project.run("extras", "--frozen", "--dry-run", expect=0).output
    assert len(project.prompts()) == 1


def test_csharp_proposals_get_their_verdicts(tmp_path):
    project = Asking(tmp_path / "project")
    shutil.copytree(PROJECTS / "dotnet-extras", project.root, ignore=shutil.ignore_patterns("*.cs"))
    project.write("src/Lib/Fees.cs", CSHARP)
    project.write("tests/Lib.Tests/Tests.cs", CSHARP_TESTS)
    pairs = [("net * rate", "net + rate"), ("50", "500"), ("cap += rate;", ""), ("return rate", "return net")]
    pairs += [("net < 0", "net.Length < 0"), ("cap += rate;", 'System.IO.File.Delete("x");')]
    target = {"engine": "dotnet", "project": "src/Lib/Lib.csproj", "tests": ["tests/Lib.Tests/Lib.Tests.csproj"]}
    project.script({"Fee(": pairs}, target, {"enabled": False})

    assert "dropped: 1 unsafe" in project.run("extras", expect=0).output

    assert project.extras() == [
        "5 LlmArithmetic net + rate Killed",
        "5 LlmNumber 500 Survived",
        "6 LlmIdentifier net NoCoverage",
        "6 LlmProperty net.Length < 0 CompileError",
        "7 LlmStatement {} Killed",
    ]
