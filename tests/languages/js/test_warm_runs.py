"""The contract of a warm runner: whatever earlier runs have left in its process, the verdicts are true."""

import json
import re
import shutil
from pathlib import Path

import pytest
from driving import PROJECTS, Project

from mutaflow.languages.js.runners.driver import DriverProcess
from mutaflow.model.events import MutantDecided
from mutaflow.pipeline.projects import open_project

pytestmark = pytest.mark.engine

VITEST_3, VITEST_4, VITEST_5 = ({"vitest": version} for version in ("3.2.4", "4.1.12", "5.1.2"))
JEST, MOCHA_11, MOCHA_12 = {"jest": "30.5.2"}, {"mocha": "11.8.0"}, {"mocha": "12.0.3"}
JSDOM, HAPPY_DOM = {"jsdom": "31.3.0"}, {"happy-dom": "21.0.4"}
JEST_DOM = {"jest-environment-jsdom": "30"}
DEFAULT = {
    "Vitest 3 on happy-dom": ("vitest run --environment=happy-dom", VITEST_3 | HAPPY_DOM),
    "Mocha 12": ("mocha", MOCHA_12),
}
MATRIX = {
    "Vitest 3": ("vitest run", VITEST_3 | HAPPY_DOM),
    "Vitest 3 in threads": ("vitest run --pool=threads", VITEST_3 | HAPPY_DOM),
    "Vitest 4": ("vitest run", VITEST_4 | JSDOM),
    "Vitest 4 on jsdom in threads": ("vitest run --pool=threads --environment=jsdom", VITEST_4 | JSDOM),
    "Vitest 5": ("vitest run", VITEST_5 | JSDOM | HAPPY_DOM),
    "Vitest 5 on jsdom": ("vitest run --environment=jsdom", VITEST_5 | JSDOM | HAPPY_DOM),
    "Vitest 5 on happy-dom": ("vitest run --environment=happy-dom", VITEST_5 | JSDOM | HAPPY_DOM),
    "Jest": ("jest", JEST | JEST_DOM),
    "Jest on jsdom": ("jest --env=jsdom", JEST | JEST_DOM),
    "Mocha 11": ("mocha", MOCHA_11),
    "Mocha 12 with an option of Node": ("mocha --node-option=no-warnings", MOCHA_12),
    "Mocha and Vitest": ("mocha && vitest run", MOCHA_12 | VITEST_4),
}
SET_UPS = [
    *(pytest.param(*set_up, id=name) for name, set_up in DEFAULT.items()),
    *(pytest.param(*set_up, id=name, marks=pytest.mark.matrix) for name, set_up in MATRIX.items()),
]


@pytest.fixture
def project_with(tmp_path, warm_folder):
    def make(script, packages):
        manifest = {"type": "module", "devDependencies": {**packages, "ms": "2.1.3"}}
        (tmp_path / "package.json").write_text(json.dumps(manifest))
        project = Project(warm_folder(tmp_path))
        project.write("package.json", json.dumps({**manifest, "scripts": {"test": script}}))
        project.declare(app={"engine": "js", "project": ".", "stryker": {"testRunner": script.split()[0]}})
        return project

    return make


@pytest.mark.parametrize(("script", "packages"), SET_UPS)
def test_it_runs_warm_and_no_verdict_rests_on_what_an_earlier_run_left(script, packages, project_with):
    project = project_with(script, packages)
    shutil.copytree(PROJECTS / "js-runs" / "warm", project.root, dirs_exist_ok=True)

    output = project.run("report", env={"MUTAFLOW_WORKERS": "1"}, expect=0).output

    assert re.search(r"the runner is [\w ]+, warm: ", output) and "flaky" not in output
    lines = project.read("src/state.cjs").splitlines()
    named = {re.split(r"\W", lines[line - 1])[1]: status for (_, line, *_), status in project.verdicts().items()}
    assert named == {
        **dict.fromkeys(["clearsAPackage", "clearsAGlobal", "clearsThePage"], "Survived"),
        **dict.fromkeys(["fillsAPackage", "fillsAGlobal", "answers"], "Killed"),
        "fillsThePage": "Killed" if "dom" in script else "Survived",
    }


@pytest.mark.parametrize(
    ("script", "packages"),
    [
        pytest.param(*MATRIX["Vitest 4"], id="Vitest 4"),
        *(
            pytest.param(*MATRIX[name], id=name, marks=pytest.mark.matrix)
            for name in ("Vitest 3", "Vitest 5", "Jest", "Mocha 11")
        ),
    ],
)
def test_a_runner_that_stays_up_tests_the_edited_code(script, packages, project_with, monkeypatch):
    project = project_with(script, packages)
    project.write("vitest.config.js", "export default { test: { globals: true } };\n")
    suffix, load = ("js", "import {{ {0} }} from '../src/{0}.js'")
    export = "export const {0} = (x) => x + {1};\n"
    if script != "vitest run":
        suffix, load = ("cjs", "const {{ {0} }} = require('../src/{0}.cjs')")
        export = "exports.{0} = (x) => x + {1};\n"
    for name in "ab":
        project.write(f"src/{name}.{suffix}", export.format(name, 1))
        test = f"it('is positive', () => {{ if (!({name}(1) > 0)) throw new Error('no'); }});\n"
        project.write(f"test/{name}.test.{suffix}", f"{load.format(name)};\n{test}")
    dry_runs, starts = [], []
    run, start = DriverProcess.run, DriverProcess._start

    def noting_run(self, request, allowance):
        if request.coverage:
            dry_runs.append([Path(file).name for file in request.files or ["all"]])
        return run(self, request, allowance)

    monkeypatch.setenv("MUTAFLOW_WORKERS", "1")
    monkeypatch.setattr(DriverProcess, "run", noting_run)
    monkeypatch.setattr(DriverProcess, "_start", lambda self, request: starts.append(request) or start(self, request))
    decided = {}

    def hear(event):
        if isinstance(event, MutantDecided):
            decided[event.mutant.file[4], event.mutant.replacement] = event.verdict.status

    opened = open_project(project.root, hear)
    with opened.resident():
        opened.test()
        project.write(f"src/a.{suffix}", export.format("a", 0.5))
        del dry_runs[:], starts[:]
        opened.refresh()
        opened.test()

    assert (decided["a", "x - 1"], decided["a", "x - 0.5"]) == ("Killed", "Survived")
    if script != "mocha":
        assert {file for files in dry_runs for file in files} == {f"a.test.{suffix}"}
    if script == "vitest run":
        assert not starts
