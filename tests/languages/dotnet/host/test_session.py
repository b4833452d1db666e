"""Real hosts, on one xunit bench and one NUnit bench. A variable chooses how one added test misbehaves."""

from contextlib import contextmanager
from dataclasses import replace

import cases
import psutil
import pytest
from driving import Project

from mutaflow.languages.dotnet import engine, guards
from mutaflow.languages.dotnet.bench import Unsupported
from mutaflow.languages.dotnet.host import limits, session
from mutaflow.languages.protocol import Job
from mutaflow.model.config import Target
from mutaflow.model.errors import RunFailed, Untrusted
from mutaflow.model.mutants import Status, Trial
from mutaflow.system.run import Run
from mutaflow.system.tree import Tree

pytestmark = pytest.mark.engine

TARGET = Target("lib", "dotnet", cases.DOTNET["project"], tuple(cases.DOTNET["tests"]))
ODD = "Lib.Tests:Lib.Tests.OddTests.Misbehaves"
ODD_TESTS = """
using System.Diagnostics;
using System.Runtime.Loader;
using Xunit;

namespace Lib.Tests;

public class OddTests
{
    public static TheoryData<long> Times => new() { DateTime.UtcNow.Ticks, DateTime.UtcNow.Ticks + 1 };

    [Theory, MemberData(nameof(Times))]
    public void Rows_from_the_clock(long ticks) => Assert.True(ticks > 0 && File.Exists("../../../Lib.Tests.csproj"));

    [Fact]
    public void Inspects()
    {
        var how = Environment.GetEnvironmentVariable("ODD");
        Assert.False(how is "inspects" or "fails" && typeof(Steps).Assembly.GetTypes().Any(IsStrykers));
        Assert.False(how == "has a new api", $"approve {Path.GetFullPath("../../../api.txt")}");
    }

    [Fact, Trait("Category", "Odd")]
    public void Misbehaves()
    {
        var how = Environment.GetEnvironmentVariable("ODD");
        Assert.False(how == "fails", typeof(Steps).Assembly.GetTypes().Any(IsStrykers) ? "instrumented" : "as asked");
        Assert.False(how == "lists types" && typeof(Steps).Assembly.GetTypes().Any(IsStrykers));
        if (how == "loads a copy")
        {
            using var file = File.OpenRead(Environment.GetEnvironmentVariable("COPY"));
            new AssemblyLoadContext("other").LoadFromStream(file);
        }
        var library = how switch
        {
            "scans" => AppDomain.CurrentDomain.GetAssemblies().First(each => each.GetName().Name == "Lib"),
            "plugs in" => new AssemblyLoadContext("other").LoadFromAssemblyPath(Path.GetFullPath("plugins/Lib.dll")),
            _ => typeof(Steps).Assembly,
        };
        if ((int)library.GetType("Lib.Steps").GetMethod("WithFee").Invoke(null, [1, 1]) == 2) return;
        if (how == "exits") Environment.Exit(3);
        if (how == "overflows") new Thread(() => Deeper(0), 256 * 1024).Start();
        if (how is "overflows" or "hangs") Thread.Sleep(Timeout.Infinite);
        for (var held = new List<int[]>(); how == "eats";) held.Add(Enumerable.Repeat(1, 1 << 20).ToArray());
        Debug.Assert(how is not ("asserts" or "plugs in"), "as asked");
    }

    private static bool IsStrykers(Type type) => type.Name == "MutantControl";

    private static int Deeper(int depth) => Deeper(depth + 1) + 1;
}
"""


class Captured(Exception):
    pass


def bench_of(case, folder, added=None):
    """What the engine hands to the host."""
    project = Project.copy(f"dotnet-runs/{case}", folder / "my project")
    if added:
        project.write("tests/Lib.Tests/OddTests.cs", added)

    def capture(*arguments):
        raise Captured(*arguments)

    run = Run(Tree(project.root), 2)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Captured) as captured:
        patch.setattr(session, "hosted", capture)
        engine.session(run, Job(TARGET, engine.layout(run, TARGET).sources)).__enter__()
    return captured.value.args


@pytest.fixture(scope="module")
def xunit(tmp_path_factory):
    run, job, bench = bench_of("process-state", tmp_path_factory.mktemp("xunit"), ODD_TESTS)
    Project(bench.suites[0].assembly.parent).write("plugins/Lib.dll", bench.original.read_bytes())
    return run, job, bench


@pytest.fixture(scope="module")
def nunit(tmp_path_factory):
    return bench_of("process-state-nunit", tmp_path_factory.mktemp("nunit"))


@pytest.fixture
def impatient(monkeypatch):
    """Only for mutants that never end, so that no verdict rests on it."""
    real = limits.long
    monkeypatch.setattr(limits, "long", lambda usual, held: replace(real(usual, held), grace=3, memory=4 * held))


@contextmanager
def opened(arguments, odd="", **changes):
    run, job, bench = arguments
    env = {**bench.env, "ODD": odd, "COPY": str(bench.original)}
    with session.hosted(run, job, replace(bench, env=env, **changes)) as hosted:
        yield hosted
    assert not [child for child in psutil.Process().children() if "dotnet" in child.name()]
    built = bench.suites[0].assembly.parent
    assert {each.name for each in built.parent.iterdir()} == {built.name}


def trials(hosted, replacement=None):
    listed = (each for each in hosted.inventory.mutants if not each.settled)
    return [Trial(each.mutant, each.coverage) for each in listed if replacement in (None, each.mutant.replacement)]


def statuses(verdicts):
    return {
        (each.file, *each.location.start, *each.location.end, each.mutator, each.replacement): verdict.status
        for each, verdict in verdicts
    }


def truth(case):
    return cases.verdicts(cases.facts(f"dotnet-runs/{case}/truth.json")["mutants"])


def test_what_one_mutant_leaves_in_the_process_kills_no_other(xunit):
    with opened(xunit) as hosted:
        assert statuses(hosted.test(trials(hosted))) == truth("process-state")
    assert xunit[0].tally["testing_seconds"] > 0


def test_what_one_run_leaves_behind_spares_no_mutant_and_code_that_runs_once_gets_every_test(nunit, impatient):
    with opened(nunit) as hosted:
        assert statuses(hosted.test(trials(hosted))) == truth("process-state-nunit")
        once = {each.mutant.replacement: each.coverage.static for each in trials(hosted) if each.coverage.every_test}
    # The mutants around a memo get every test too.
    assert once.items() >= {"side / side": False, "value - value": True, "net - 1": True}.items()


def test_keys_name_methods_and_a_generator_can_be_left_early(xunit):
    with opened(xunit) as hosted:
        assert "Lib.Tests:Lib.Tests.OddTests.Rows_from_the_clock" in hosted.inventory.tests
        next(hosted.test(trials(hosted)))
        [(_, verdict)] = hosted.confirm(trials(hosted, "amount - fee"))
    assert (verdict.status, verdict.confirmed) == (Status.SURVIVED, True)


@pytest.mark.parametrize(
    ("odd", "status", "words"),
    [
        ("exits", Status.KILLED, "crashed: the process ended with code 3"),
        ("overflows", Status.KILLED, "Stack overflow"),
        ("eats", Status.KILLED, "GB of memory"),
        ("hangs", Status.TIMEOUT, "did not end"),
        ("asserts", Status.KILLED, "Debug.Assert failed"),
        ("plugs in", Status.KILLED, "as asked"),
    ],
)
def test_however_a_mutant_ends_a_test_the_verdict_says_so(xunit, impatient, odd, status, words):
    with opened(xunit, odd) as hosted:
        [(_, verdict)] = hosted.test(trials(hosted, "amount - fee"))
    assert (verdict.status, verdict.killed_by) == (status, (ODD,))
    assert words in verdict.reason


@pytest.mark.parametrize(
    ("odd", "error", "words"),
    [
        ("fails", RunFailed, "(?s)Misbehaves fails before any mutation.*as asked"),
        ("has a new api", RunFailed, "(?s)Inspects fails before any mutation.*approve tests.Lib.Tests.api.txt"),
        ("lists types", Untrusted, "Misbehaves passes on your library"),
        ("loads a copy", Unsupported, "cannot be switched"),
    ],
)
def test_tests_that_cannot_give_true_verdicts_are_refused_on_entry(xunit, odd, error, words):
    with pytest.raises(error, match=words), opened(xunit, odd):
        pass


def test_a_test_that_only_inspects_the_library_is_left_out(xunit):
    warnings = []
    with opened(xunit, "inspects", warn=warnings.append) as hosted:
        assert ODD in hosted.inventory.tests
        assert "Lib.Tests:Lib.Tests.OddTests.Inspects" not in hosted.inventory.tests
    assert warnings == [guards.left_out("Lib.Tests.OddTests.Inspects")]


def test_tests_that_find_an_earlier_contexts_library_are_unsupported(xunit):
    with (
        pytest.raises(Unsupported, match="does not use the copy"),
        opened(xunit, "scans", test_filter="Category=Odd"),
    ):
        pass


def test_the_users_filter_and_run_settings_are_honoured(xunit, nunit, tmp_path):
    with opened(nunit, test_filter="FullyQualifiedName~Sums&Name!~Area") as hosted:
        assert len(hosted.inventory.tests) == 3
    settings = tmp_path / "my.runsettings"
    variables = "<EnvironmentVariables><ODD>asserts</ODD></EnvironmentVariables>"
    settings.write_text(f"<RunSettings><RunConfiguration>{variables}</RunConfiguration></RunSettings>")
    with opened(xunit, suites=(replace(xunit[2].suites[0], run_settings=settings),)) as hosted:
        assert [verdict.status for _, verdict in hosted.test(trials(hosted, "amount - fee"))] == [Status.KILLED]
