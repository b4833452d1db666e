"""Heuristics and injection, with real runs on tests/projects/js-extras.

Each verdict in verdicts.txt is that of writing the mutant into the source.
"""

import json
import subprocess
from pathlib import Path

import pytest
from driving import STAGES, Project
from toy_extras import EXTRAS

from mutaflow.core.target_model import model_of
from mutaflow.extras.protocol import Extra
from mutaflow.languages.js import extras as javascript
from mutaflow.model.config import Target
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

VERDICTS = Path(__file__).with_name("verdicts.txt").read_text("utf-8").splitlines()

# The body of a function, with a node between « and », and that node's replacement.
PROPOSALS = {
    "a callee's this": ("const o = { n: 1, a() { return this.n }, b() { return -this.n } }; return «o.a»()", "o.b"),
    "a chain is cut short": ("const o = null; return «o?.a».b", "o?.c"),
    "a chain is made optional": ("const o = null; return «o.a».b", "o?.a"),
    "a deleted member": ("const o = { a: 1, b: 2 }; delete «o.a»; return o", "o.b"),
    "the type of an undeclared name": ("const a = 1; return typeof «missing»", "a"),
    "a function keeps its name": ("const f = «() => 1»; return [f.name, f()]", "() => 2"),
    "the target of an assignment": ("let a = 1, b = 2; «a» += 5; return [a, b]", "b"),
    "a shorthand property": ("const a = 1, b = 2; return { «a» }", "b"),
    "a property's key": ("return { «a»: 1 }", "b"),
    "a sum stays one operand": ("const a = [2]; return «a».length * 3", "a + 'xy'"),
    "a statement's start": ("const a = [1]\n«a.push(2)»\nreturn a", "a.unshift(2)"),
    "the branch of an if": ("let a = 0; if (a) a = 1; else «a = 2;» return a", "a = 3; a++;"),
    "a comment ends with the replacement": ("return «1» + 2", "3 // three"),
    "a labelled loop": ("let n = 0; x: «for (;;) { if (++n > 2) break; continue x }» return n", "for (;;) break x;"),
}  # fmt: skip


def verdicts(project):
    report = json.loads(project.read("StrykerOutput/extras/mutation-report.json"))
    return sorted(
        "{}:{line}:{column} {} {} {}".format(
            file, mutant["mutatorName"], mutant["replacement"], mutant["status"], **mutant["location"]["start"]
        )
        for file, entry in report["files"].items()
        for mutant in entry["mutants"]
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.copy("js-extras", tmp_path_factory.mktemp("extras") / "my project")
    project.write("src/faults.ts", "\ufeff" + project.read("src/faults.ts").replace("\n", "\r\n"))
    project.declare(STAGES + EXTRAS, app={"engine": "js", "project": ".", "ignore_calls": ["log.inf*"]})
    return project


def test_every_heuristic_gets_its_true_verdict_and_an_edit_retests_only_what_it_reaches(project):
    project.run("extras", expect=0)
    assert verdicts(project) == sorted(VERDICTS)
    assert {line.split()[1] for line in VERDICTS} == set(javascript.OPERATORS)
    assert project.counts() == (24, 0, 1)

    project.edit("src/faults.ts", "return n * 1;", "return n * 1; // as it is")
    project.run("extras", expect=0)
    assert (project.counts(), verdicts(project)) == ((0, 26, 0), sorted(VERDICTS))

    project.edit("test/all.test.ts", '.toBe("bc")', '.toBeTypeOf("string")')
    project.run("extras", expect=0)
    assert set(verdicts(project)) - set(VERDICTS) == {
        "src/faults.ts:4:10 CallArgumentTweak text.slice(to, from) Survived"
    }
    assert project.counts()[0] == 22  # all but what the one test before it killed


def test_an_injected_mutant_acts_as_the_original_while_off_and_as_the_replacement_while_on(tmp_path):
    project = Project.copy("js-extras", tmp_path / "project")
    source, extras = "", {}
    for name, (body, replacement) in PROPOSALS.items():
        before, node, after = f"cases[{name!r}] = () => {{ {body} }};\n".replace("»", "«").split("«")
        start = len(source + before)
        extras[name] = Extra("src/cases.ts", Span(start, start + len(node)), replacement, "LlmOther")
        source += before + node + after
    project.write("src/cases.ts", source)
    run = Run(Tree(project.root), 1)
    injection = javascript.inject(run, model_of(run, Target("app", "js", ".")), list(extras.values()))
    assert injection.dropped == {}

    written, plain = injection.texts["src/cases.ts"], Text(source)
    on = [written.replace(injection.switches[extra], "true").value for extra in extras.values()]
    straight = [plain.replace(extra.span, _as_meant(name, extra)).value for name, extra in extras.items()]
    off, original, *mutated = _results([written.value, source, *on, *straight])
    assert off == original
    assert mutated[: len(on)] == mutated[len(on) :]
    unchanged = [name for name, result in zip(extras, mutated, strict=False) if result == original]
    assert unchanged == ["a chain is cut short"]


def _as_meant(name, extra):
    """A replacement stands for a node, which its bare text does not always do."""
    forms = {"a shorthand property": "a: {}", "a sum stays one operand": "({})", "the branch of an if": "{{ {} }}"}
    return forms.get(name, "{}\n").format(extra.replacement)


def _results(scripts):
    runner = """
        const attempt = (run) => { try { return run() ?? null } catch (error) { return error.name } };
        console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map((script) => {
            const cases = {};
            Function("cases", script)(cases);
            return Object.values(cases).map(attempt);
        })));
    """
    done = subprocess.run(["node", "-e", runner], input=json.dumps(scripts), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
