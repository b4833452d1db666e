"""Real runs, on a project with two frameworks, central packages, a linked file, `#line` and awkward paths."""

import shutil
from dataclasses import replace

import cases
import pytest
from driving import PROJECTS, Project

from mutaflow.languages.dotnet import engine
from mutaflow.languages.protocol import BuiltInJob, CanaryJob, Effect, KnownCoverage
from mutaflow.model.config import Target
from mutaflow.model.mutants import MutantRun, Status
from mutaflow.model.text import Span
from mutaflow.system import processes
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

TARGET = Target("lib", "dotnet", "src/Lib/Lib.csproj", ("tests/Lib.Tests/Lib.Tests.csproj",), runner="stock")
FEES, LINKED = "src/Lib/[Old] café/Fees.cs", "src/Shared/Linked.cs"
SETTINGS_AND_A_COPY = """
  <PropertyGroup><RunSettingsFilePath>$(MSBuildProjectDirectory)/my.runsettings</RunSettingsFilePath></PropertyGroup>
  <Target Name="CopyPlugin" AfterTargets="Build">
    <Copy SourceFiles="@(_ResolvedProjectReferencePaths)" DestinationFolder="$(OutDir)plugins" />
  </Target>
</Project>"""
RUN_SETTINGS = (
    '<RunSettings><TestRunParameters><Parameter name="region" value="eu" /></TestRunParameters></RunSettings>'
)
NEEDS_SETTINGS = """
using NUnit.Framework;
public class SettingsTests
{
    [Test]
    public void Once_in_a_region()
    {
        Assert.That(TestContext.Parameters["region"], Is.EqualTo("eu"));
        new FileStream(Path.Combine(TestContext.CurrentContext.TestDirectory, "ran"), FileMode.CreateNew).Dispose();
    }
}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return shutil.copytree(PROJECTS / "dotnet-awkward", tmp_path_factory.mktemp("dotnet") / "my project")


def span_of(text, part):
    start = len(engine.read(text.value[: text.value.index(part)].encode()))
    return Span(start, start + len(part))


def verdicts_of(session):
    listed = session.discover(KnownCoverage()).mutants
    tested = dict(
        session.test(
            [MutantRun(found.mutant, found.coverage) for found in listed if found.coverage and not found.settled]
        )
    )
    return {found.mutant: found.settled or tested.get(found.mutant) for found in listed}


def test_isolated_runs_give_verdicts_at_physical_positions(root):
    run = Run(Tree(root), 2)
    layout = engine.layout(run, TARGET)
    with engine.session(run, BuiltInJob(TARGET, layout.sources)) as session:
        verdicts = verdicts_of(session)
    assert {
        (mutant.file, mutant.location.start.line): verdict and verdict.status for mutant, verdict in verdicts.items()
    } == {
        (FEES, 7): Status.IGNORED,
        (FEES, 8): Status.KILLED,
        (FEES, 13): Status.SURVIVED,
        (LINKED, 5): Status.KILLED,
        (LINKED, 7): None,
        (LINKED, 10): Status.IGNORED,
    }
    killers = {key for verdict in verdicts.values() if verdict for key in verdict.killed_by}
    assert killers == {"Lib.Tests#Lib.Tests.FeesTests.Fee_is_added", "Lib.Tests#Lib.Tests.FeesTests.Twice_three"}
    assert run.tally["engine_invocations"] == 1


def test_after_an_edit_to_code_the_layout_and_the_doctor_start_no_process(root, monkeypatch):
    before = engine.layout(Run(Tree(root), 2), TARGET)
    with (root / "tests/Lib.Tests/FeesTests.cs").open("a") as file:
        file.write("// edited\n")
    monkeypatch.setattr(processes, "started", lambda argv, **_: pytest.fail(f"started {argv}"))
    run = Run(Tree(root), 2)
    assert engine.layout(run, TARGET) == before
    assert before.sources == (FEES, LINKED)
    assert before.data == ("src/Lib/notes.md", "src/Shared/terms.md", "tests/Lib.Tests/Tests.slnx")
    assert {"Directory.Build.props", "Directory.Packages.props"} < set(before.build_inputs)
    assert not [finding for finding in engine.doctor(run, TARGET) if finding.fatal]


def test_injected_mutants_get_their_known_answers_whatever_the_user_ignores(root):
    run = Run(Tree(root), 2)
    target = Target(**vars(TARGET) | {"stryker": {"mutation-level": "Basic", "ignore-mutations": ["Boolean"]}})
    plain = engine.read(run.tree.read(LINKED))
    body = f"{{ int unused; {engine.guarded(Effect.NOTHING)}\n{engine.guarded(Effect.THROW)} return n + 1; }}"
    text = plain.replace(span_of(plain, "=> n + 1;"), body)
    starts = (text.value.index("false"), text.value.rindex("false"))
    job = CanaryJob(target, {LINKED: text}, {LINKED: [Span(at, at + 5) for at in starts]})
    with engine.session(run, job) as session:
        verdicts = {mutant.location.start.line: verdict.status for mutant, verdict in verdicts_of(session).items()}
    assert verdicts == {10: Status.SURVIVED, 11: Status.KILLED}


def test_the_viewer_is_the_whole_script_of_the_installed_engine(root):
    script = engine.viewer(Run(Tree(root), 1), TARGET)
    assert "mutation-test-report-app" in script
    assert script.rstrip().endswith(";")


def test_nunit_gives_the_true_verdicts_with_a_test_that_needs_run_settings_and_an_unused_copy_of_the_dll(tmp_path):
    project = Project.copy("dotnet-runs/nunit", tmp_path / "project")
    project.edit("tests/Lib.Tests/Lib.Tests.csproj", "</Project>", SETTINGS_AND_A_COPY)
    project.write("tests/Lib.Tests/my.runsettings", RUN_SETTINGS)
    project.write("tests/Lib.Tests/SettingsTests.cs", NEEDS_SETTINGS)
    project.declare(lib=cases.DOTNET)
    output = project.run("baseline", expect=0).output
    assert project.verdicts() == cases.verdicts(cases.facts("dotnet-runs/nunit/truth.json")["mutants"]), output
    assert ", warm: " in output and "is left out" not in output, output

    run, target = Run(Tree(project.root), 2), replace(TARGET, runner="auto")
    [clean] = engine.clean_runs(run, target, 1, 120)
    assert {test.name: failure for test, failure in clean.tests.items()}["SettingsTests.Once_in_a_region"] == ""
    with engine.session(run, BuiltInJob(target, engine.layout(run, target).sources)) as session:
        assert any("Once_in_a_region" in key for key in session.discover(KnownCoverage()).tests)
