"""What `doctor` checks for a JavaScript target: Node, StrykerJS, the test runner and the config."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mutaflow.languages.js.build import Installation, has_own_install, installation_for, package_manager_of
from mutaflow.languages.js.config import Config, config_of
from mutaflow.languages.js.frameworks import STRYKER_RUNNERS, Framework
from mutaflow.languages.js.projects import packages_of, read_installed
from mutaflow.languages.js.tools import CORE, PINNED, major, node_version
from mutaflow.languages.protocol import Diagnosis
from mutaflow.model.config import Target
from mutaflow.system.installs import NotInstalled
from mutaflow.system.run import Run

_TESTED_STRYKERS = ("9.6.1", PINNED)
_OLDEST_STRYKER = 9
_NODE_FOR_OURS = ">=22.0.0"
_ADD = {"npm": "npm install --save-dev", "pnpm": "pnpm add --save-dev", "yarn": "yarn add --dev"}


def diagnoses(run: Run, target: Target) -> list[Diagnosis]:
    if not shutil.which("node"):
        fix = "micromamba install -c conda-forge nodejs"
        return [Diagnosis("Node is not on PATH", fix, fatal=True)]
    tree, packages = run.tree, packages_of(run.tree, target)
    manager, node = package_manager_of(tree, packages), node_version(tree)
    found = []
    try:
        installation = installation_for(run, target)
        found += [_node(node, read_installed(installation.stryker).node_range), _stryker(installation, manager)]
    except NotInstalled as missing:
        found += [_node(node, "" if CORE in packages.declared else _NODE_FOR_OURS), Diagnosis(missing.what)]
        if packages.declared and not has_own_install(tree, packages):
            return found
        installation = Installation(packages, tree.top, tree.root, stryker=Path())
    with suppress(NotInstalled):  # a config that is a script is run in a workspace, which needs Stryker
        config = config_of(run, target)
        found += [_runner(config, installation, manager), *_ignored_options(config)]
    return found


def _runner(config: Config, installation: Installation, manager: str) -> Diagnosis:
    if framework := STRYKER_RUNNERS.get(config.runner):
        return _framework(framework, installation, manager)
    return _test_command(config, installation, manager)


def _node(version: str, needed: str) -> Diagnosis:
    oldest = major(needed.removeprefix(">="))
    if major(version) < oldest:
        what = f"Node {version} is too old: StrykerJS needs {needed}"
        return Diagnosis(what, f"nvm install {oldest}", fatal=True)
    return Diagnosis(f"Node {version}")


def _stryker(installation: Installation, manager: str) -> Diagnosis:
    version = installation.stryker_version
    upgrade = f"{_ADD[manager]} {CORE}@{PINNED}"
    if major(version) < _OLDEST_STRYKER:
        what = f"StrykerJS {version} is too old: mutaflow needs {_OLDEST_STRYKER} or later"
        return Diagnosis(what, upgrade, fatal=True)
    if version not in _TESTED_STRYKERS:
        what = f"StrykerJS {version} is untested with mutaflow, which relies on its canaries"
        return Diagnosis(what, upgrade)
    if installation.find(CORE):
        return Diagnosis(f"StrykerJS {version}")
    if CORE in installation.packages.declared:
        what = f"{CORE} is not in node_modules, so mutaflow's {version} is used instead"
        return Diagnosis(what, f"{manager} install")
    return Diagnosis(f"StrykerJS {version}, mutaflow's own")


def _framework(framework: Framework, installation: Installation, manager: str) -> Diagnosis:
    for name in framework.provided_by:
        if package := installation.find(name):
            return Diagnosis(f"{package.name} {read_installed(package).version}")
    is_declared = framework.name in installation.packages.declared
    fix = f"{manager} install" if is_declared else f"{_ADD[manager]} {framework.name}"
    return Diagnosis(f"{framework.name} is not installed", fix, fatal=True)


def _test_command(config: Config, installation: Installation, manager: str) -> Diagnosis:
    """The diagnosis for a target whose `testRunner` has no driver."""
    packages = installation.packages
    if not config.table("commandRunner").get("command") and "test" not in packages.project.scripts:
        fix = f"{_ADD[manager]} {next(iter(STRYKER_RUNNERS))}"
        return Diagnosis("there is no test framework and no test script", fix, fatal=True)
    if not config.runner:
        return Diagnosis("the tests run as the test script starts them")
    usable = [name for name in STRYKER_RUNNERS if name in packages.declared]
    return Diagnosis(
        "the tests run through their command, which sees no coverage: every mutant takes every test",
        f"stryker: {{testRunner: {usable[0]}}}" if usable else "",
    )


def _ignored_options(config: Config) -> Iterator[Diagnosis]:
    if config.strings("testFiles"):
        yield Diagnosis(
            "`testFiles` gives false survivors among static mutants, so every test file runs",
            'to leave some out, replace it with "ignorePatterns": ["path/of/other/tests/**"]',
        )
    threshold = config.table("thresholds").get("break")
    if threshold is not None:
        yield Diagnosis(
            "`thresholds.break` is not applied",
            f"verify: {{uses: verify, needs: [report], with: {{min_score: {threshold}}}}}",
        )
