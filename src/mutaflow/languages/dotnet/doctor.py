"""What stands between a target and a true result, each with its fix."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mutaflow.languages.dotnet import choices, evaluation, options, patterns, tool, toolchain
from mutaflow.languages.dotnet.bench import Framework
from mutaflow.languages.dotnet.options import Options
from mutaflow.languages.dotnet.projects import Graph, Project
from mutaflow.languages.dotnet.toolchain import Dotnet, numbers
from mutaflow.languages.protocol import Finding
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

_ADAPTERS = {
    Framework.XUNIT2: "xunit.runner.visualstudio",
    Framework.NUNIT: "NUnit3TestAdapter",
    Framework.MSTEST: "MSTest.TestAdapter",
}
_PIN = f"dotnet new tool-manifest; dotnet tool update {tool.NAME} --version {{}} --allow-downgrade"


def doctor(run: Run, target: Target) -> Sequence[Finding]:
    findings: list[Finding] = []
    try:
        for finding in _examine(run, target):
            findings.append(finding)
    except UsageError as error:
        findings.append(Finding("; ".join([error.what, *error.evidence[:3]]), error.remedy, fatal=True))
    return findings


def _examine(run: Run, target: Target) -> Iterator[Finding]:
    dotnet, stryker = toolchain.require(), tool.choose(run.tree, target)
    yield from root_findings(dotnet, os.environ.get("DOTNET_ROOT"))
    yield tool_finding(stryker, dotnet.runtimes)
    own, graph = options.of(run.tree, target), evaluation.graph(run, target)
    yield Finding(f".NET SDK {graph.source.sdk}, in {dotnet.root}")
    for project in graph.tests:
        yield runtime_finding(project, dotnet.runtimes)
    yield from runner_findings(graph, own, stryker.version)
    yield from _config_findings(run.tree, target, graph, own)


def root_findings(dotnet: Dotnet, root: str | None) -> Iterator[Finding]:
    if root and Path(root).resolve() != dotnet.root.resolve():
        yield Finding(f"DOTNET_ROOT is {root}, but the SDK in use is elsewhere", f'export DOTNET_ROOT="{dotnet.root}"')


def tool_finding(stryker: tool.Tool, runtimes: Sequence[str]) -> Finding:
    name = f"Stryker.NET {stryker.version}, from {stryker.origin}"
    if numbers(stryker.version) >= (5,) and not any(numbers(each) >= (10,) for each in runtimes):
        return Finding(f"{name}, needs .NET 10: install that, or use 4.16", _PIN.format("4.16.0"), fatal=True)
    if not stryker.is_tested:
        return Finding(f"{name}, is untested with mutaflow, which relies on its canaries", _PIN.format(tool.PINNED))
    return Finding(name)


def runtime_finding(project: Project, runtimes: Sequence[str]) -> Finding:
    if not project.runtime:
        remedy = "Add net10.0 to its <TargetFrameworks>."
        return Finding(f"{project.path} targets {project.framework or '.NET Framework'} alone", remedy, fatal=True)
    major = project.runtime[0]
    rolls = project.rolls_forward or os.environ.get("DOTNET_ROLL_FORWARD", "").lower().endswith("major")
    if fitting := [each for each in runtimes if numbers(each)[0] == major or (rolls and numbers(each)[0] > major)]:
        return Finding(f"{project.path}: {project.test_framework} on {project.framework}, runtime {fitting[-1]}")
    what = f"{project.path} needs the .NET {major} runtime: install it, or run the tests on a newer one"
    return Finding(what, "export DOTNET_ROLL_FORWARD=Major", fatal=True)


def runner_findings(graph: Graph, own: Options, version: str) -> Iterator[Finding]:
    why = next(filter(None, map(choices.needs_mtp, graph.tests)), "")
    if not why and own.get("test-runner") != "mtp":
        for project in graph.tests:
            yield from _missing_for_vstest(project)
        return
    yield Finding(f"Tests run on Microsoft.Testing.Platform, because {why or '`test-runner` asks for it'}")
    if why and own.get("test-runner") == "vstest":
        yield Finding("`test-runner: vstest` would give false verdicts, and is overridden", "Remove that setting.")
    for project in graph.tests:
        if not choices.has_mtp(project):
            fix = "Give it a target of its own, without `test-runner`; for xunit.v3, set `shim: {}` on the target."
            yield Finding(f"{project.path} cannot run on Microsoft.Testing.Platform", fix, fatal=True)
    if own.get("test-case-filter") and toolchain.is_before(version, 5, 1):
        yield Finding(f"Stryker.NET {version} ignores `test-case-filter` there", _PIN.format(tool.PINNED), fatal=True)


def _missing_for_vstest(project: Project) -> Iterator[Finding]:
    adapter = _ADAPTERS.get(project.test_framework)
    missing = [adapter] if adapter and adapter.lower() not in project.packages else []
    missing += [] if "microsoft.testplatform.testhost" in project.packages else ["Microsoft.NET.Test.Sdk"]
    for package in missing:
        fix = f'dotnet add "{project.path}" package {package}'
        yield Finding(f"{project.path} lacks {package}, so no test would be found", fix, fatal=True)


def _config_findings(tree: Tree, target: Target, graph: Graph, own: Options) -> Iterator[Finding]:
    if left_out := sorted(options.from_file(tree, target).keys() & options.OURS.keys()):
        yield Finding(f"{options.config_file(tree, target)} is honoured, but for {', '.join(left_out)}")
    wanted = own.get("target-framework")
    if wanted and wanted not in {project.framework for project in (graph.source, *graph.tests)}:
        fix = f"stryker: {{target-framework: {graph.tests[0].framework}}}"
        yield Finding(f"`target-framework` is {wanted}, which the tests do not target", fix, fatal=True)
    for pattern in patterns.scope_of(target, own).patterns:
        alone = patterns.Scope(target.project, (pattern,))
        if not pattern.excludes and not any(map(alone.has, graph.source.compiled)):
            fix = f"Stryker reads it from the project's folder; write **/{pattern.glob.rpartition('/')[2]}"
            yield Finding(f'the `mutate` pattern "{pattern.glob}" matches no file of {target.project}', fix)
