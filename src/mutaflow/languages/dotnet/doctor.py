"""What stands between a target and a true result, each with its fix."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mutaflow.languages.dotnet.config import (
    RESERVED_KEYS,
    MutateScope,
    StrykerOptions,
    config_file,
    from_file,
    mutate_scope,
    options_of,
)
from mutaflow.languages.dotnet.mutants import too_old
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
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_RUNTIME_TITLES = {"Microsoft.AspNetCore.App": "ASP.NET Core", "Microsoft.WindowsDesktop.App": ".NET Desktop"}
_PIN = f"dotnet new tool-manifest; dotnet tool update {STRYKER_PACKAGE} --version {{}} --allow-downgrade"


def doctor(run: Run, target: Target) -> Sequence[Diagnosis]:
    findings: list[Diagnosis] = []
    try:
        for finding in _examine(run, target):
            findings.append(finding)
    except UsageError as error:
        findings.append(Diagnosis("; ".join([error.what, *error.evidence[:3]]), error.remedy, fatal=True))
    return findings


def _examine(run: Run, target: Target) -> Iterator[Diagnosis]:
    dotnet, stryker = require_dotnet(), choose_stryker(run.tree, target)
    yield from root_findings(dotnet, os.environ.get("DOTNET_ROOT"))
    yield tool_finding(stryker, dotnet.runtimes)
    own, graph = options_of(run.tree, target), project_graph(run, target)
    yield Diagnosis(f".NET SDK {graph.source.sdk}, in {dotnet.root}")
    for project in graph.tests:
        yield from runtime_findings(project, dotnet.shared_frameworks)
        yield from platform_findings(project, own, global_json_asks_for_mtp(run.tree, project))
    yield from _config_findings(run.tree, target, graph, own)


def root_findings(dotnet: Dotnet, root: str | None) -> Iterator[Diagnosis]:
    if root and Path(root).resolve() != dotnet.root.resolve():
        yield Diagnosis(
            f"DOTNET_ROOT is {root}, but the SDK in use is elsewhere", f'export DOTNET_ROOT="{dotnet.root}"'
        )


def tool_finding(stryker: StrykerTool, runtimes: Sequence[str]) -> Diagnosis:
    name = f"Stryker.NET {stryker.version}, from {stryker.origin}"
    if version_numbers(stryker.version) >= (5,) and not any(version_numbers(each) >= (10,) for each in runtimes):
        return Diagnosis(f"{name}, needs .NET 10: install that, or use 4.16", _PIN.format("4.16.0"), fatal=True)
    if too_old(stryker.version):
        return Diagnosis(f"{name}, is older than 4.16", _PIN.format(PINNED_STRYKER), fatal=True)
    if not stryker.is_tested:
        return Diagnosis(
            f"{name}, is untested with mutaflow, which relies on its canaries", _PIN.format(PINNED_STRYKER)
        )
    return Diagnosis(name)


def runtime_findings(project: EvaluatedProject, installed: Mapping[str, Sequence[str]]) -> Iterator[Diagnosis]:
    """`installed` has the versions of each shared framework."""
    if not project.runtime:
        remedy = "Add net10.0 to its <TargetFrameworks>."
        yield Diagnosis(f"{project.path} targets {project.framework or '.NET Framework'} alone", remedy, fatal=True)
        return
    major = project.runtime[0]
    rolls = project.rolls_forward or os.environ.get("DOTNET_ROLL_FORWARD", "").lower().endswith("major")

    def fitting(name: str) -> list[str]:
        majors = {version: version_numbers(version)[0] for version in installed.get(name, ())}
        return [version for version, found in majors.items() if found == major or (rolls and found > major)]

    if not (runtimes := fitting(BASE_RUNTIME)):
        what = f"{project.path} needs the .NET {major} runtime: install it, or run the tests on a newer one"
        yield Diagnosis(what, "export DOTNET_ROLL_FORWARD=Major", fatal=True)
        return
    yield Diagnosis(f"{project.path}: {project.test_framework.name} on {project.framework}, runtime {runtimes[-1]}")
    for name in project.shared_frameworks:
        if not fitting(name):
            title = _RUNTIME_TITLES.get(name, name)
            what = f"{project.path} needs the {title} {major} runtime ({name}), which is not installed"
            yield Diagnosis(what, f"Install it beside the SDK: https://dot.net/download/dotnet/{major}.0", fatal=True)


def platform_findings(project: EvaluatedProject, own: StrykerOptions, asks_for_mtp: bool) -> Iterator[Diagnosis]:
    framework, platform = project.test_framework, platform_of(project, own, asks_for_mtp)
    if platform is Platform.MTP:
        yield Diagnosis(f"{project.path} runs on {platform}")
    if platform:
        return
    missing = [framework.adapter] if framework.adapter and framework.adapter.lower() not in project.packages else []
    missing += [] if VSTEST_HOST in project.packages else ["Microsoft.NET.Test.Sdk"]
    effect = "each mutant needs a build of its own" if framework.is_a_program else "no test would be found"
    for package in missing:
        fix = f'dotnet add "{project.path}" package {package}'
        yield Diagnosis(f"{project.path} lacks {package}, so {effect}", fix, fatal=not framework.is_a_program)


def _config_findings(tree: Tree, target: Target, graph: ProjectGraph, own: StrykerOptions) -> Iterator[Diagnosis]:
    if left_out := sorted(from_file(tree, target).keys() & RESERVED_KEYS.keys()):
        yield Diagnosis(f"using {config_file(tree, target)}, except for `{'`, `'.join(left_out)}`")
    wanted = own.get("target-framework")
    if wanted and wanted not in {project.framework for project in (graph.source, *graph.tests)}:
        fix = f"stryker: {{target-framework: {graph.tests[0].framework}}}"
        yield Diagnosis(f"`target-framework` is {wanted}, which the tests do not target", fix, fatal=True)
    for pattern in mutate_scope(target, own).patterns:
        alone = MutateScope(target.project, (pattern,))
        if not pattern.excludes and not any(map(alone.has, graph.source.compiled)):
            fix = f"Stryker reads it from the project's folder; write **/{pattern.glob.rpartition('/')[2]}"
            yield Diagnosis(f'the `mutate` pattern "{pattern.glob}" matches no file of {target.project}', fix)
