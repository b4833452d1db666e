"""`doctor` for C#: what stands between a target and a true result, each with its fix."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mutaflow.languages.dotnet.config import (
    MutateScope,
    StrykerOptions,
    config_beside_tests,
    config_file,
    mutate_scope,
    options_of,
)
from mutaflow.languages.dotnet.projects import EvaluatedProject, ProjectGraph, project_graph
from mutaflow.languages.dotnet.runners.isolated import Platform
from mutaflow.languages.dotnet.runners.platforms import VSTEST_HOST, global_json_asks_for_mtp, platform_of
from mutaflow.languages.dotnet.tools import (
    BASE_RUNTIME,
    PINNED_STRYKER,
    STRYKER_PACKAGE,
    Dotnet,
    StrykerTool,
    choose_stryker,
    require_dotnet,
    version_numbers,
)
from mutaflow.languages.protocol import Diagnosis
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.installs import NotInstalled
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_RUNTIME_TITLES = {
    "Microsoft.AspNetCore.App": "ASP.NET Core",
    "Microsoft.WindowsDesktop.App": ".NET Desktop",
}


def doctor(run: Run, target: Target) -> Sequence[Diagnosis]:
    diagnoses: list[Diagnosis] = []
    try:
        for diagnosis in _examine(run, target):
            diagnoses.append(diagnosis)
    except NotInstalled as missing:
        diagnoses.append(Diagnosis(f"{missing.what}; only then can its projects be checked", missing.remedy))
    except UsageError as error:
        what = "; ".join([error.what, *error.evidence[:3]])
        diagnoses.append(Diagnosis(what, error.remedy, fatal=True))
    return diagnoses


def _examine(run: Run, target: Target) -> Iterator[Diagnosis]:
    tree = run.tree
    dotnet, stryker = require_dotnet(), choose_stryker(tree, target)
    yield from _examine_dotnet_root(dotnet, os.environ.get("DOTNET_ROOT"))
    yield examine_stryker(stryker, dotnet.runtimes)
    yield from examine_config_file(tree, target)
    options, graph = options_of(tree, target), project_graph(run, target)
    yield Diagnosis(f".NET SDK {graph.source.sdk}, in {dotnet.root}")
    for project in graph.tests:
        yield from examine_runtime(project, dotnet.shared_frameworks)
        yield from examine_platform(project, options, global_json_asks_for_mtp(tree, project))
    yield from _examine_options(target, graph, options)


def _examine_dotnet_root(dotnet: Dotnet, root: str | None) -> Iterator[Diagnosis]:
    if root and Path(root).resolve() != dotnet.root.resolve():
        what = f"DOTNET_ROOT is {root}, but the SDK in use is elsewhere"
        yield Diagnosis(what, f'export DOTNET_ROOT="{dotnet.root}"')


def examine_stryker(stryker: StrykerTool, runtimes: Sequence[str]) -> Diagnosis:
    name = f"Stryker.NET {stryker.version}, from {stryker.origin}"
    has_dotnet_10 = any(version_numbers(version) >= (10,) for version in runtimes)
    if version_numbers(stryker.version) >= (5,) and not has_dotnet_10:
        what = f"{name}, needs .NET 10: install that, or use 4.16"
        return Diagnosis(what, _pinning("4.16.0"), fatal=True)
    if stryker.is_too_old:
        return Diagnosis(f"{name}, is older than 4.16", _pinning(PINNED_STRYKER), fatal=True)
    if not stryker.is_tested:
        what = f"{name}, is untested with mutaflow, which relies on its canaries"
        return Diagnosis(what, _pinning(PINNED_STRYKER))
    return Diagnosis(name)


def _pinning(version: str) -> str:
    """The commands that pin a version of Stryker.NET."""
    update = f"dotnet tool update {STRYKER_PACKAGE} --version {version} --allow-downgrade"
    return f"dotnet new tool-manifest; {update}"


def examine_runtime(
    project: EvaluatedProject,
    installed: Mapping[str, Sequence[str]],
) -> Iterator[Diagnosis]:
    """Checks that a test project can run. `installed` has the versions of each shared framework."""
    if not project.runtime:
        what = f"{project.path} targets {project.framework or '.NET Framework'} alone"
        yield Diagnosis(what, "Add net10.0 to its <TargetFrameworks>.", fatal=True)
        return
    major = project.runtime[0]
    all_roll_forward = os.environ.get("DOTNET_ROLL_FORWARD", "").lower().endswith("major")

    def fits(version: str) -> bool:
        found = version_numbers(version)[0]
        return found >= major if project.rolls_forward or all_roll_forward else found == major

    runtimes = list(filter(fits, installed.get(BASE_RUNTIME, ())))
    if not runtimes:
        what = f"{project.path} needs the .NET {major} runtime"
        advice = "install it, or run the tests on a newer one"
        yield Diagnosis(f"{what}: {advice}", "export DOTNET_ROLL_FORWARD=Major", fatal=True)
        return
    framework = project.test_framework.name
    yield Diagnosis(f"{project.path}: {framework} on {project.framework}, runtime {runtimes[-1]}")
    for name in project.shared_frameworks:
        if not any(map(fits, installed.get(name, ()))):
            runtime = f"{_RUNTIME_TITLES.get(name, name)} {major} runtime ({name})"
            yield Diagnosis(
                f"{project.path} needs the {runtime}, which is not installed",
                f"Install it beside the SDK: https://dot.net/download/dotnet/{major}.0",
                fatal=True,
            )


def examine_platform(
    project: EvaluatedProject,
    options: StrykerOptions,
    asks_for_mtp: bool,
) -> Iterator[Diagnosis]:
    platform = platform_of(project, options, asks_for_mtp)
    if platform is Platform.MTP:
        yield Diagnosis(f"{project.path} runs on {platform}")
    if platform:
        return
    framework, missing = project.test_framework, []
    if framework.adapter and framework.adapter.lower() not in project.packages:
        missing.append(framework.adapter)
    if VSTEST_HOST not in project.packages:
        missing.append("Microsoft.NET.Test.Sdk")
    is_fatal = not framework.is_a_program
    effect = "no test would be found" if is_fatal else "each mutant needs a build of its own"
    for package in missing:
        fix = f'dotnet add "{project.path}" package {package}'
        yield Diagnosis(f"{project.path} lacks {package}, so {effect}", fix, fatal=is_fatal)


def examine_config_file(tree: Tree, target: Target) -> Iterator[Diagnosis]:
    unknown_keys: list[str] = []
    if keys := config_beside_tests(tree, target, unknown_keys.append).reserved_keys:
        names = ", ".join(f"`{key}`" for key in keys)
        noun = "key" if len(keys) == 1 else "keys"
        yield Diagnosis(f"using {config_file(tree, target)}, except its {names} {noun}")
    for what in unknown_keys:
        yield Diagnosis(what, "Correct the key, or remove it.")


def _examine_options(
    target: Target,
    graph: ProjectGraph,
    options: StrykerOptions,
) -> Iterator[Diagnosis]:
    wanted = options.get("target-framework")
    if wanted and wanted not in {project.framework for project in (graph.source, *graph.tests)}:
        what = f"`target-framework` is {wanted}, which the tests do not target"
        fix = f"stryker: {{target-framework: {graph.tests[0].framework}}}"
        yield Diagnosis(what, fix, fatal=True)
    for pattern in mutate_scope(target, options).patterns:
        alone = MutateScope(target.project, (pattern,))
        if not pattern.excludes and not any(map(alone.has, graph.source.compiled)):
            file_name = pattern.glob.rpartition("/")[2]
            yield Diagnosis(
                f'the `mutate` pattern "{pattern.glob}" matches no file of {target.project}',
                f"Stryker reads it from the project's folder; write **/{file_name}",
            )
