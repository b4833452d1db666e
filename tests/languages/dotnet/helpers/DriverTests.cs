using System.Runtime.Loader;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>What every driver must do. Each framework has the same suite, written in its own way.</summary>
public abstract class DriverTests(Func<IDriver> newDriver, byte[] suite) : IDisposable
{
    readonly Scratch scratch = new();

    public void Dispose()
    {
        scratch.Dispose();
        GC.SuppressFinalize(this);
    }

    [Fact]
    public void A_run_with_coverage_goes_on_after_a_failure()
    {
        string[] expected =
        [
            "Bad.Fails failed", "Bad.FailsToo failed", "Good.Passes passed", "Good.Rows passed", "Good.Skips skipped",
            "Good.Slow passed",
        ];
        Assert.Equal(expected, Run(null, omitted: ["Untidy.Passes"], takesCoverage: true));
    }

    [Fact]
    public void Another_run_stops_at_the_first_failure() =>
        Assert.Single(Run(["Bad.Fails", "Bad.FailsToo"]), result => result.Contains(" failed"));

    [Fact]
    public void Only_the_requested_tests_run() =>
        Assert.Equal(["Good.Rows passed"], Run(["Good.Rows", "Good.Passes"], omitted: ["Good.Passes"]));

    [Theory]
    [InlineData("Category=Slow")]
    [InlineData("FullyQualifiedName=Good.Slow")]
    public void The_users_filter_holds(string filter) => Assert.Equal(["Good.Slow passed"], Run(null, filter: filter));

    [Fact]
    public void A_failed_clean_up_fails_the_last_test() =>
        Assert.Equal(["Untidy.Passes failed"], Run(["Untidy.Passes"]));

    static string Describe(JsonNode test)
    {
        var outcome = test["failure"] != null ? "failed" : (bool)test.Field("skipped") ? "skipped" : "passed";
        return $"{test.Text("name")} {outcome}";
    }

    string[] Run(string[]? tests, string[]? omitted = null, bool takesCoverage = false, string filter = "")
    {
        var options = new HostOptions(scratch.Write("Suite.dll", suite), Map: "", filter, [], ListsRows: true);
        var request = new RunRequest(tests, [.. omitted ?? []], takesCoverage, Reloads: true);
        var recorder = new Recorder(_ => { }, null);
        var context = new AssemblyLoadContext(null);
        var thread = new Thread(() =>
        {
            using var scope = context.EnterContextualReflection();
            newDriver().Run(context.LoadFromAssemblyPath(options.Assembly), request, options, recorder);
        });
        thread.Start();
        thread.Join();
        return [.. recorder.Results().Field("tests").AsArray().Select(test => Describe(test!)).Order()];
    }
}

/// <summary>The suite under xunit 2.</summary>
public sealed class XunitDriverTests() : DriverTests(() => new XunitDriver(), Suite)
{
    static readonly byte[] Suite = Scratch.Compile("Suite", """
        using Xunit;
        public class Good
        {
            [Fact] public void Passes() { }
            [Theory, InlineData(1), InlineData(2)] public void Rows(int n) { }
            [Fact(Skip = "as asked")] public void Skips() { }
            [Fact, Trait("Category", "Slow")] public void Slow() { }
        }
        public class Bad
        {
            [Fact] public void Fails() => throw new System.Exception();
            [Fact] public void FailsToo() => throw new System.Exception();
        }
        public class Fixture : System.IDisposable { public void Dispose() => throw new System.Exception(); }
        public class Untidy : IClassFixture<Fixture> { [Fact] public void Passes() { } }
        """, typeof(FactAttribute));
}

/// <summary>The suite under NUnit.</summary>
public sealed class NUnitDriverTests() : DriverTests(() => new NUnitDriver(), Suite)
{
    static readonly byte[] Suite = Scratch.Compile("Suite", """
        using NUnit.Framework;
        public class Good
        {
            [Test] public void Passes() { }
            [TestCase(1), TestCase(2)] public void Rows(int n) { }
            [Test, Ignore("as asked")] public void Skips() { }
            [Test, Category("Slow")] public void Slow() { }
        }
        public class Bad
        {
            [Test] public void Fails() => throw new System.Exception();
            [Test] public void FailsToo() => throw new System.Exception();
        }
        public class Untidy
        {
            [Test] public void Passes() { }
            [OneTimeTearDown] public void CleanUp() => throw new System.Exception();
        }
        """, typeof(NUnit.Framework.TestAttribute));
}
