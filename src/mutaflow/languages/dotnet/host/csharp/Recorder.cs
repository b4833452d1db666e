// Collects what a test framework reports, by test method: the rows of one method count as one test.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json.Nodes;

namespace Mutaflow;

sealed class Recorder
{
    const int HeartbeatMilliseconds = 100;
    readonly Channel channel;
    readonly bool coverage;
    readonly Dictionary<string, Test> tests = new();
    readonly HashSet<int> outside = new(), statics = new(), reached = new();
    readonly Stopwatch clock = Stopwatch.StartNew(), silence = Stopwatch.StartNew();
    Test running;
    long row;
    string announced;
    bool late;
    double pause;

    public Recorder(Channel channel, bool coverage) => (this.channel, this.coverage) = (channel, coverage);

    public bool Failed { get; private set; }

    /// <summary>A number for a row's name that is the same in every process (FNV-1a).</summary>
    public static long Row(string name) => name.Aggregate(-3750763034362895579L, (hash, letter) => (hash ^ letter) * 1099511628211L);

    public void Start(string name, string rowName)
    {
        End();
        (running, row, late) = (Find(name), Row(rowName), false);
        Announce(name);
    }

    /// <summary>Stryker takes whatever a test case reaches after its first result for static.</summary>
    public void Report(string name, bool skipped, string failure)
    {
        Attribute();
        var test = Find(name);
        test.Skipped &= skipped;
        test.Failure ??= failure;
        Failed |= failure != null;
        late = true;
        Announce(name);
    }

    public void End()
    {
        Attribute();
        if (running != null && coverage)
        {
            var key = string.Join(' ', reached.OrderBy(id => id));
            if (!running.Paths.TryGetValue(key, out var path)) running.Paths[key] = path = (reached.ToArray(), new());
            path.Rows.Add(row);
        }
        reached.Clear();
        running = null;
    }

    public JsonObject Answer()
    {
        End();
        var results = tests.Select(test => new JsonObject
        {
            ["name"] = test.Key,
            ["skipped"] = test.Value.Skipped,
            ["failure"] = test.Value.Failure,
            ["seconds"] = test.Value.Seconds,
            ["slowest"] = test.Value.Slowest,
            ["paths"] = List(test.Value.Paths.Values.Select(path => List(new[] { List(path.Reached), List(path.Rows.Select(id => (JsonNode)id)) }))),
        });
        return new JsonObject { ["tests"] = List(results), ["outside"] = List(outside), ["static"] = List(statics), ["pause"] = pause };
    }

    /// <summary>Says which test is running, and now and then that its rows are moving on.</summary>
    void Announce(string name)
    {
        if (name == announced && silence.ElapsedMilliseconds < HeartbeatMilliseconds) return;
        channel.Write(new JsonObject { ["started"] = announced = name });
        silence.Restart();
    }

    /// <summary>Gives the time and the mutants since the last call to the running row, or to no test.</summary>
    void Attribute()
    {
        var seconds = clock.Elapsed.TotalSeconds;
        clock.Restart();
        if (running != null) (running.Seconds, running.Slowest) = (running.Seconds + seconds, Math.Max(running.Slowest, seconds));
        else if (announced != null) pause = Math.Max(pause, seconds);
        if (!coverage) return;
        var lately = new HashSet<int>();
        Switch.Drain(lately, outside);
        (running == null ? outside : reached).UnionWith(lately);
        if (late) statics.UnionWith(lately);
    }

    Test Find(string name) => tests.TryGetValue(name, out var test) ? test : tests[name] = new Test();

    static JsonArray List(IEnumerable<JsonNode> items) => new(items.ToArray());

    static JsonArray List(IEnumerable<int> ids) => List(ids.Select(id => (JsonNode)id));

    sealed class Test
    {
        public readonly Dictionary<string, (int[] Reached, List<long> Rows)> Paths = new();
        public bool Skipped = true;
        public string Failure;
        public double Seconds, Slowest;
    }
}
