"""Node, StrykerJS, the runner and the traps in a config, each with a fix."""

import shutil
from collections.abc import Iterator

from mutaflow.languages.js.build import CORE, PINNED, Installation, installed_for, installer_of
from mutaflow.languages.js.config import Config, config_of
from mutaflow.languages.js.frameworks import FRAMEWORKS
from mutaflow.languages.js.tools import installed_manifest, major, node_version, version_of
from mutaflow.languages.protocol import Diagnosis
from mutaflow.model.config import Target
from mutaflow.system.run import Run

_TESTED = ("9.6.1", PINNED)
_OLDEST = 9
_ADD = {"npm": "npm install --save-dev", "pnpm": "pnpm add --save-dev", "yarn": "yarn add --dev"}


def findings(run: Run, target: Target) -> list[Diagnosis]:
    if not shutil.which("node"):
        return [Diagnosis("Node is not on PATH", "micromamba install -c conda-forge nodejs", fatal=True)]
    installed, config = installed_for(run, target), config_of(run, target)
    installer = installer_of(run.tree, installed.packages)
    return [
        node_finding(node_version(run.tree), installed_manifest(installed.core).get("engines", {}).get("node", "")),
        *_stryker(installed, installer),
        *_runner(installed, config, installer),
        *traps(config),
    ]


def node_finding(version: str, needed: str) -> Diagnosis:
    oldest = major(needed.removeprefix(">="))
    if major(version) < oldest:
        return Diagnosis(f"Node {version} is too old: StrykerJS needs {needed}", f"nvm install {oldest}", fatal=True)
    return Diagnosis(f"Node {version}")


def traps(config: Config) -> Iterator[Diagnosis]:
    if config.words("testFiles"):
        yield Diagnosis(
            "`testFiles` gives false survivors among static mutants, so every test file runs",
            'to leave some out, replace it with "ignorePatterns": ["path/of/other/tests/**"]',
        )
    if config.table("thresholds").get("break") is not None:
        yield Diagnosis(
            "`thresholds.break` is not applied",
            f"verify: {{uses: verify, needs: [report], with: {{min_score: {config.table('thresholds')['break']}}}}}",
        )


def _stryker(installed: Installation, installer: str) -> Iterator[Diagnosis]:
    version, upgrade = installed.version, f"{_ADD[installer]} {CORE}@{PINNED}"
    if major(version) < _OLDEST:
        yield Diagnosis(f"StrykerJS {version} is too old: mutaflow needs {_OLDEST} or later", upgrade, fatal=True)
    elif version not in _TESTED:
        yield Diagnosis(f"StrykerJS {version} is untested with mutaflow, which relies on its canaries", upgrade)
    elif installed.find(CORE):
        yield Diagnosis(f"StrykerJS {version}")
    elif CORE in installed.packages.declared:
        yield Diagnosis(f"{CORE} is not in node_modules, so mutaflow's {version} stands in", f"{installer} install")
    else:
        yield Diagnosis(f"StrykerJS {version}, mutaflow's own")


def _runner(installed: Installation, config: Config, installer: str) -> Iterator[Diagnosis]:
    runner = config.runner
    if runner in FRAMEWORKS:
        if framework := installed.find(runner) or installed.find("react-scripts"):
            yield Diagnosis(f"{framework.name} {version_of(framework)}")
        else:
            declared = runner in installed.packages.declared
            fix = f"{installer} install" if declared else f"{_ADD[installer]} {runner}"
            yield Diagnosis(f"{runner} is not installed", fix, fatal=True)
    elif not config.table("commandRunner").get("command") and "test" not in installed.packages.project.scripts:
        yield Diagnosis("there is no test framework and no test script", f"{_ADD[installer]} vitest", fatal=True)
    else:
        usable = [name for name in FRAMEWORKS if name in installed.packages.declared]
        fix = f"stryker: {{testRunner: {usable[0]}}}" if usable else ""
        yield Diagnosis(
            "the tests run through their command, which sees no coverage: every mutant takes every test", fix
        )
