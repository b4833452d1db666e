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
    readonly ProbeMap map;
    readonly Dictionary<string, Test> tests = new();
    readonly HashSet<int> outside = new();
    readonly Stopwatch clock = Stopwatch.StartNew(), silence = Stopwatch.StartNew();
    Test running;
    string announced;
    double pause;

    /// <summary>With no map, it takes no coverage.</summary>
    public Recorder(Channel channel, ProbeMap map) => (this.channel, this.map) = (channel, map);

    public bool Failed { get; private set; }

    public void Start(string name)
    {
        End();
        running = Find(name);
        Announce(name);
    }

    public void Report(string name, bool skipped, string failure)
    {
        Attribute();
        var test = Find(name);
        test.Skipped &= skipped;
        test.Failure ??= failure;
        Failed |= failure != null;
        Announce(name);
    }

    public void End()
    {
        Attribute();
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
            ["reached"] = List(test.Value.Reached),
        });
        return new JsonObject { ["tests"] = new JsonArray(results.ToArray()), ["outside"] = List(outside), ["pause"] = pause };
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
        map?.Drain(running?.Reached ?? outside, outside);
    }

    Test Find(string name) => tests.TryGetValue(name, out var test) ? test : tests[name] = new Test();

    static JsonArray List(IEnumerable<int> ids) => new(ids.Select(id => (JsonNode)id).ToArray());

    sealed class Test
    {
        public readonly HashSet<int> Reached = new();
        public bool Skipped = true;
        public string Failure;
        public double Seconds, Slowest;
    }
}
