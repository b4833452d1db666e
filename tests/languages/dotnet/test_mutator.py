"""Stryker's classes give the list of its command line, and a build without MSBuild gives MSBuild's files."""

import itertools
import os
import signal
import struct
from contextlib import contextmanager
from dataclasses import replace

import pytest
from driving import Project
from languages.dotnet.evaluated import LIBRARY

from mutaflow.languages.dotnet import engine, mutator, roslyn, servers, tools, workspaces
from mutaflow.languages.dotnet.build import fresh_build
from mutaflow.languages.dotnet.config import config_for_stryker
from mutaflow.languages.dotnet.mutants import make_mutants, parse_report
from mutaflow.languages.protocol import BuiltInJob
from mutaflow.model.errors import Cancelled, RunFailed
from mutaflow.system import rpc
from mutaflow.system.cancellation import CancelToken
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

BASKET, FEES, NAMES = (f"src/Lib/{name}.cs" for name in ("Basket", "Money/Fees", "Text/Names"))
TESTS = "tests/Lib.Tests/FeesTests.cs"
FILTERS = {
    "mutation-level": "Complete",
    "ignore-mutations": ["Equality", "linq.Max"],
    "ignore-methods": ["Console.Write*"],
}
WEAVER = """
  <Target Name="Weave" AfterTargets="Build">
    <GetFileHash Files="$(TargetPath)"><Output TaskParameter="Hash" PropertyName="Woven" /></GetFileHash>
    <WriteLinesToFile File="$(OutDir)woven.txt" Lines="$(Woven)" Overwrite="true" />
  </Target>
</Project>"""
INCREMENTAL = """
  <Target Name="Describe" BeforeTargets="BeforeBuild" Inputs="Money/Fees.cs" Outputs="obj/fees.txt">
    <Copy SourceFiles="Money/Fees.cs" DestinationFiles="obj/fees.txt" />
  </Target>
</Project>"""

WEB = """"Microsoft.NET.Sdk.Web">
  <PropertyGroup><OutputType>Library</OutputType></PropertyGroup>
  <ItemGroup>
    <ProjectReference Include="../Maker/Maker.csproj" OutputItemType="Analyzer" ReferenceOutputAssembly="false" />
  </ItemGroup>"""
MAKER_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>netstandard2.0</TargetFramework></PropertyGroup>
  <ItemGroup><PackageReference Include="Microsoft.CodeAnalysis.CSharp" Version="4.8.0" /></ItemGroup>
</Project>"""
MAKER = """using Microsoft.CodeAnalysis;
[Generator]
public class Maker : IIncrementalGenerator
{
    public void Initialize(IncrementalGeneratorInitializationContext context) =>
        context.RegisterPostInitializationOutput(output => output.AddSource("Made.g.cs", "class FirstMade { }"));
}"""


def signing_key():
    """A key pair as `sn -k` writes one, and its public part."""
    candidates = itertools.count(3 * 2**510 + 1, 2)
    p, q = itertools.islice((n for n in candidates if pow(2, n - 1, n) == 1), 2)
    d = pow(65537, -1, (p - 1) * (q - 1))
    modulus = (p * q).to_bytes(128, "little")
    halves = (part.to_bytes(64, "little") for part in (p, q, d % (p - 1), d % (q - 1), pow(q, -1, p)))
    head = struct.pack("<BBHI4sII", 7, 2, 0, 0x2400, b"RSA2", 1024, 65537)
    return b"".join([head, modulus, *halves, d.to_bytes(128, "little")]), modulus


class Watched:
    """A project under a process that stays up, with what each round has started and mutated."""

    def __init__(self, project, run, monkeypatch):
        self.project, self.run, self.builds, self.mutated = project, run, 0, []
        msbuild, call = workspaces.msbuild, servers.Server.call

        def counted(*arguments, **keywords):
            self.builds += 1
            return msbuild(*arguments, **keywords)

        def noted(server, method, params):
            answer = call(server, method, params)
            if method == "mutate":
                self.mutated = sorted(os.path.basename(path) for path in answer.get("mutated", ()))
            return answer

        monkeypatch.setattr(workspaces, "msbuild", counted)
        monkeypatch.setattr(servers.Server, "call", noted)

    @contextmanager
    def built(self):
        os.environ["PYTEST_CURRENT_TEST"] = ""  # a variable that changes would make each test start MSBuild
        self.run.refresh()
        self.builds = 0
        with fresh_build(self.run, LIBRARY, {}) as build:
            yield build

    def files(self):
        """The files beside the tests."""
        with self.built() as build:
            return {file.name: file.read_bytes() for file in build.assemblies[0].parent.iterdir()}

    def made_by(self, make, options=FILTERS):
        """The mutants and the instrumented DLL."""
        version = tools.choose_stryker(self.run.tree, LIBRARY).version
        with self.built() as build:
            made = make(self.run, LIBRARY, build, config_for_stryker(options, version, injected=False))
            report = parse_report(made.report.read_bytes(), build.space.relative)
            return sorted(report.entries, key=lambda entry: int(entry.mutant.id)), made.library.read_bytes()


def copy_in(folder):
    project = Project.copy("dotnet-compiler", folder / "my project")
    (project.root / "key.snk").write_bytes(signing_key()[0])
    return project, Run(Tree(project.root), 2)


@pytest.fixture(scope="module")
def resident(tmp_path_factory):
    project, run = copy_in(tmp_path_factory.mktemp("compiler"))
    with run.residents.kept():
        yield project, run


@pytest.fixture
def watched(resident, monkeypatch):
    """Each test edits other code, so their order does not matter."""
    return Watched(*resident, monkeypatch)


def test_after_edits_the_list_is_the_command_lines_and_only_an_edited_function_is_redone(watched):
    def failing(entries):
        return [entry.mutant.replacement for entry in entries if entry.status == "CompileError"]

    before, _ = watched.made_by(mutator.with_its_classes)
    watched.project.edit(NAMES, 'string Short => "a"', "int Short => 1")
    watched.project.edit(NAMES, 'string Long => "abc"', "int Long => 3")
    declared, _ = watched.made_by(mutator.with_its_classes)
    assert (watched.builds, watched.mutated) == (0, ["Basket.cs", "Fees.cs", "Names.cs"])
    assert "Names.Short - Names.Long" in [entry.mutant.replacement for entry in declared]
    assert "Names.Short - Names.Long" in failing(before) and "Names.Short - Names.Long" not in failing(declared)

    watched.project.edit(BASKET, "price = 0;", "price = index > 9 ? index - 1 : 0;")
    edited, library = watched.made_by(mutator.with_its_classes)
    assert (watched.builds, watched.mutated) == (0, ["Basket.cs"])
    assert edited == watched.made_by(make_mutants)[0]
    assert {entry.reason for entry in edited} >= {
        *(f"Removed by {name} filter" for name in ("method", "mutation type", "exclude from code coverage")),
        *("Mutant caused compile errors", "it is only shown"),
    }
    assert b"Payment within thirty days." in library and signing_key()[1] in library


def test_each_switch_has_the_id_of_its_mutant_though_an_earlier_file_has_gained_some(watched):
    def sites():
        watched.run.refresh()
        job = BuiltInJob(LIBRARY, engine.layout(watched.run, LIBRARY).sources)
        with engine.session(watched.run, job) as session:
            ids = {str(id_): unit.name for unit in session.recorder.probed.library.units for id_ in unit.mutants}
        found = engine.mutants(watched.run, LIBRARY, (FEES,))
        return {one.mutant.id: ids.get(one.mutant.id) for one in found}

    before = sites()
    watched.project.edit(BASKET, "delay * 2", "delay * 2 + 1")
    after = sites()
    assert watched.mutated == ["Basket.cs"]
    assert after.keys() != before.keys() and list(after.values()) == list(before.values())
    assert all("Fees" in name for name in after.values())


def test_a_build_without_msbuild_leaves_the_files_that_msbuild_would(watched):
    before = watched.files()
    with watched.built() as build:
        build.assemblies[0].with_name("left by a test").touch()
        build.mutated[0].write_bytes(b"instrumented")
    watched.project.edit(
        FEES, "public static int Of", "/// <summary>Free.</summary>\npublic const int None = 0;\npublic static int Of"
    )
    ours = watched.files()
    assert watched.builds == 0
    assert {name for name in ours if ours[name] != before[name]} == {
        *("Lib.dll", "Lib.pdb", "Lib.xml", "Lib.Tests.dll", "Lib.Tests.pdb")
    }
    with watched.built() as build:
        for output in build.space.root.glob("*/*/obj/Debug/net10.0/*.dll"):
            output.unlink()
    assert watched.files() == ours
    assert watched.builds


def test_code_that_does_not_compile_is_refused_as_by_msbuild_and_the_next_edit_builds(watched):
    def failure():
        with pytest.raises(RunFailed, match=r"Lib\.Tests\.csproj does not build") as raised:
            watched.files()
        return list(raised.value.evidence)

    watched.files()
    watched.project.edit(FEES, "int Of(", "int Renamed(")
    ours = failure()
    assert ours == [f"{TESTS}(3,47): error CS0117: 'Fees' does not contain a definition for 'Of'"] == failure()
    watched.project.edit(FEES, "int Renamed(", "int Of(")
    watched.files()
    assert watched.builds == 0

    # Only the real compiler knows whether an analyzer suppresses a warning.
    watched.project.edit(TESTS, "public bool", "int unused;\npublic bool")
    assert "error CS0169" in failure()[0] and watched.builds
    watched.project.edit(TESTS, "int unused;\n", "")


@pytest.mark.matrix
def test_a_step_of_the_users_that_reads_the_dll_keeps_msbuild(tmp_path, monkeypatch):
    watched = Watched(*copy_in(tmp_path), monkeypatch)

    def woven():
        with watched.built() as build:
            return (build.space.root / build.graph.source.assembly).with_name("woven.txt").read_text()

    watched.project.edit(LIBRARY.project, "</Project>", WEAVER)
    before = woven()
    watched.project.edit(FEES, "total / 20", "total / 25")
    assert woven() != before


@pytest.mark.matrix
def test_a_step_that_reads_a_source_keeps_msbuild_though_it_ran_only_in_a_build_that_failed(tmp_path, monkeypatch):
    watched = Watched(*copy_in(tmp_path), monkeypatch)
    watched.project.edit(LIBRARY.project, "</Project>", INCREMENTAL)
    watched.project.edit(BASKET, "price = 0;", "price = ;")
    with pytest.raises(RunFailed):
        watched.files()
    watched.project.edit(BASKET, "price = ;", "price = 0;")
    watched.files()
    watched.project.edit(FEES, "total / 20", "total / 25")
    with watched.built() as build:
        assert "total / 25" in (build.space.root / "src/Lib/obj/fees.txt").read_text()


@pytest.mark.matrix
@pytest.mark.parametrize("version", ["4.16.0", "5.0.0", "5.1.0"])
@pytest.mark.parametrize("options", [{}, {"mutation-level": "Basic"}, FILTERS], ids=["standard", "basic", "filters"])
def test_each_version_and_level_gives_the_command_lines_list(watched, monkeypatch, version, options):
    monkeypatch.setenv("DOTNET_ROLL_FORWARD", "Major")
    program = tools.stryker_program(replace(tools.OWN_STRYKER, version=version), watched.run)
    monkeypatch.setenv(tools.STRYKER_VARIABLE, str(program))
    assert watched.made_by(mutator.with_its_classes, options)[0] == watched.made_by(make_mutants, options)[0]


@pytest.mark.matrix
def test_a_cancel_or_a_killed_compiler_costs_no_real_build(watched, monkeypatch):
    watched.files()
    watched.project.edit(BASKET, "public int Shown", "public int Hidden")
    token = CancelToken()
    with pytest.raises(Cancelled), token.governing(), monkeypatch.context() as patch:
        call = servers.Server.call
        patch.setattr(servers.Server, "call", lambda *request: (call(*request), token.cancel())[0])
        watched.files()
    with watched.built() as build, roslyn.lent(watched.run, build.space) as server:
        assert watched.builds == 0
        os.kill(server.client.pid, signal.SIGTERM)
        with pytest.raises(rpc.Ended):
            server.client.result()
    watched.project.edit(BASKET, "public int Hidden", "public int Shown")
    watched.files()
    assert watched.builds == 0


@pytest.mark.matrix
def test_a_view_keeps_its_folder_and_an_edited_generator_is_loaded_again(tmp_path, monkeypatch):
    project, run = copy_in(tmp_path)
    project.edit(LIBRARY.project, '"Microsoft.NET.Sdk">', WEB)
    project.write("src/Lib/Views/Home/Index.cshtml", "<p>@(1 + 2)</p>")
    project.write("src/Maker/Maker.csproj", MAKER_PROJECT)
    project.write("src/Maker/Maker.cs", MAKER)
    watched = Watched(project, run, monkeypatch)
    with watched.run.residents.kept():
        _, library = watched.made_by(mutator.with_its_classes)
        assert b"/Views/Home/Index.cshtml" in library and b"FirstMade" in library
        project.edit("src/Maker/Maker.cs", "FirstMade", "SecondMade")
        assert b"SecondMade" in watched.made_by(mutator.with_its_classes)[1]
        before = watched.files()
        for old, new in (("/ 20", "/ 25"), ("/ 25", "/ 20")):
            project.edit(FEES, old, new)
            after = watched.files()
        assert (watched.builds, after) == (0, before)


@pytest.mark.matrix
def test_the_command_line_takes_over_for_a_stryker_behind_a_script(watched, monkeypatch, tmp_path):
    watched.run.refresh()
    ours = engine.mutants(watched.run, LIBRARY, (BASKET,))
    script = tmp_path / "stryker"
    script.write_text(f'#!/bin/sh\nexec "{tools.stryker_program(tools.OWN_STRYKER, watched.run)}" "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv(tools.STRYKER_VARIABLE, str(script))
    watched.run.refresh()
    assert engine.mutants(watched.run, LIBRARY, (BASKET,)) == ours
    assert "was not installed as a .NET tool" in watched.run.log("lib-compiler").read_text()
