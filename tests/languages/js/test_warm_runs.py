"""The contract of a warm runner: whatever earlier runs have left in its process, the verdicts are true."""

import json
import re
import shutil

import pytest
from driving import PROJECTS, Project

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


@pytest.mark.parametrize(("script", "packages"), SET_UPS)
def test_it_runs_warm_and_no_verdict_rests_on_what_an_earlier_run_left(script, packages, tmp_path, warm_folder):
    manifest = {"type": "module", "devDependencies": {**packages, "ms": "2.1.3"}}
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    project = Project(warm_folder(tmp_path))
    shutil.copytree(PROJECTS / "js-runs" / "warm", project.root)
    project.write("package.json", json.dumps({**manifest, "scripts": {"test": script}}))
    project.declare(app={"engine": "js", "project": ".", "stryker": {"testRunner": script.split()[0]}})

    output = project.run("report", env={"MUTAFLOW_WORKERS": "1"}, expect=0).output

    assert re.search(r"the runner is [\w ]+, warm: ", output) and "flaky" not in output
    lines = project.read("src/state.cjs").splitlines()
    named = {re.split(r"\W", lines[line - 1])[1]: status for (_, line, *_), status in project.verdicts().items()}
    assert named == {
        **dict.fromkeys(["clearsAPackage", "clearsAGlobal"], "Survived"),
        **dict.fromkeys(["fillsAPackage", "fillsAGlobal", "answers"], "Killed"),
        "clearsThePage": "Survived" if "dom" in script else "NoCoverage",
        "fillsThePage": "Killed" if "dom" in script else "NoCoverage",
    }
