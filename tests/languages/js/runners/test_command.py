"""The project's own command, on a script that is really observed and run. No Stryker starts."""

import sys
import threading

import pytest
from js_projects import CORE

from mutaflow.languages.js import engine, script
from mutaflow.languages.js.build import in_shell
from mutaflow.languages.runner import Ending
from mutaflow.model.config import Target
from mutaflow.model.limits import Allowance
from mutaflow.model.mutants import Mutant
from mutaflow.model.text import Span, Text
from mutaflow.system.run import Run

pytestmark = pytest.mark.process

SOURCE = "exports.tested = 1 + 2;\nexports.untested = 3 + 4;\n"
TESTS = "node node_modules/mocha/run.js"
FILES = {
    "package.json": {"devDependencies": {"mocha": "12"}, "scripts": {"test": "see below"}},
    CORE: {"version": "10.1.1"},
    "node_modules/mocha/run.js": """
        if (process.argv.includes("with-data")) require("fs").readFileSync("data.txt");
        process.exitCode = Number(require("../../src/main.js").tested !== 3);""",
    "src/main.js": SOURCE,
    "original.txt": SOURCE,
    "lint.js": """
        const read = (file) => require("fs").readFileSync(file, "utf8");
        process.exitCode = Number(read("src/main.js") !== read("original.txt"));""",
    "lint.py": "raise SystemExit(open('src/main.js').read() != open('original.txt').read())",
    "src/user.ts": "",
    "node_modules/mocha/typed.js": """
        const isChecked = !require("fs").readFileSync("src/user.ts", "utf8").includes("@ts-nocheck");
        if (isChecked && require("../../src/main.js").untested !== 7) throw Error("user.ts: error TS2339: no");
        require("./run.js");""",
    "setup.js": "require('fs').writeFileSync('data.txt', '');",
}


def mutant_of(code):
    start = SOURCE.index(code)
    location = Text(SOURCE).location(Span(start, start + len(code)))
    return Mutant(code, "src/main.js", location, "ArithmeticOperator", code.replace("+", "-"))


@pytest.mark.parametrize(
    "line",
    [
        pytest.param(f"node lint.js && node setup.js && {TESTS} with-data", id="before a set-up"),
        pytest.param(f'"{sys.executable}" -IS lint.py && {TESTS}', id="that is no Node program"),
        pytest.param("node node_modules/mocha/typed.js", id="that checks the types of another file"),
    ],
)
def test_only_a_test_kills_and_never_a_linter(tree_of, monkeypatch, line):
    monkeypatch.setattr(script, "NPM_TEST", script.TestScript(line, in_shell(line)))
    run, target = Run(tree_of(FILES), 1), Target("app", "js", ".")

    with engine.test_command(run, target)() as command:
        mutants = [mutant_of("1 + 2"), mutant_of("3 + 4")]
        results = [command.run(mutant, Allowance(60), threading.Event())[0] for mutant in mutants]

    assert [result.ending for result in results] == [Ending.FAILED, Ending.PASSED]
    assert [launch.framework for launch in script.script_of(run, target).launches] == ["mocha"]
