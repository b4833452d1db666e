using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>
/// Collects what a test framework reports in one run. The rows of one method count as one test.
/// </summary>
/// <param name="announce">It is told which test is running.</param>
/// <param name="map">It is null in a run that takes no coverage.</param>
public sealed class Recorder(Action<string> announce, ProbeMap? map)
{
    const int HeartbeatMilliseconds = 100;
    readonly Dictionary<string, TestRecord> tests = [];
    readonly HashSet<int> outside = [], unattributed = [];
    readonly Stopwatch clock = Stopwatch.StartNew(), silence = Stopwatch.StartNew();
    TestRecord? running;
    string? announced;
    double pause;
    TimeSpan compiled = JitInfo.GetCompilationTime();

    public bool Failed { get; private set; }

    public void Start(string name)
    {
        End();
        running = Find(name);
        Announce(name);
    }

    public void Report(string name, bool skipped, string? failure)
    {
        CreditRunningTest();
        var test = Find(name);
        test.Skipped &= skipped;
        test.Failure ??= failure;
        Failed |= failure != null;
        Announce(name);
    }

    public void End()
    {
        CreditRunningTest();
        running = null;
    }

    /// <summary>
    /// Says that the hooks of a class, or with null of the assembly, ran as part of its first and last tests.
    /// What those tests reached may then be any test's, and any test may have to wait as long as they took.
    /// </summary>
    public void HooksRanInTests(string? className)
    {
        End();
        var records = tests
            .Where(test => className == null || test.Key[..Math.Max(0, test.Key.LastIndexOf('.'))] == className)
            .Select(test => test.Value)
            .ToList();
        var (first, last) = (records.FindIndex(test => !test.Skipped), records.FindLastIndex(test => !test.Skipped));
        foreach (var test in records.Where((_, index) => index <= first || index >= last))
        {
            unattributed.UnionWith(test.Reached);
            pause = Math.Max(pause, test.Slowest);
        }
    }

    /// <summary>The results so far, as `parse` in runners/warm_host.py reads them.</summary>
    public JsonObject Results()
    {
        End();
        var results = tests.Select(test => new JsonObject
        {
            ["name"] = test.Key,
            ["skipped"] = test.Value.Skipped,
            ["failure"] = test.Value.Failure,
            ["seconds"] = test.Value.Seconds,
            ["slowest"] = test.Value.Slowest,
            ["compiling"] = test.Value.Compiling,
            ["reached"] = List(test.Value.Reached),
        });
        return new JsonObject
        {
            ["tests"] = new JsonArray(results.ToArray()),
            ["outside"] = List(outside),
            ["unattributed"] = List(unattributed),
            ["pause"] = pause,
        };
    }

    /// <summary>Says which test is running, and now and then that its rows are moving on.</summary>
    void Announce(string name)
    {
        if (name == announced && silence.ElapsedMilliseconds < HeartbeatMilliseconds) return;
        announced = name;
        announce(name);
        silence.Restart();
    }

    /// <summary>Gives the time and the mutants since the last call to the running row, or to no test.</summary>
    void CreditRunningTest()
    {
        var seconds = clock.Elapsed.TotalSeconds;
        var compiling = JitInfo.GetCompilationTime() - compiled;
        compiled += compiling;
        clock.Restart();
        if (running != null)
        {
            running.Seconds += seconds;
            running.Compiling += Math.Min(seconds, compiling.TotalSeconds);
            running.Slowest = Math.Max(running.Slowest, seconds);
        }
        else if (announced != null)
        {
            pause = Math.Max(pause, seconds);
        }
        map?.Drain(running?.Reached ?? outside, outside);
    }

    TestRecord Find(string name) => tests.TryGetValue(name, out var test) ? test : tests[name] = new TestRecord();

    static JsonArray List(IEnumerable<int> ids) => new(ids.Select(id => (JsonNode)id).ToArray());

    /// <summary>What is known of one test method. It counts as skipped if all of its rows are.</summary>
    sealed class TestRecord
    {
        public readonly HashSet<int> Reached = [];
        public bool Skipped = true;
        public string? Failure;
        public double Seconds, Slowest, Compiling;
    }
}
