// Collects what a test framework reports, by test method: the rows of one method count as one test.
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json.Nodes;

namespace Mutaflow;

sealed class Recorder
{
    readonly Channel channel;
    readonly bool coverage;
    readonly Dictionary<string, Test> tests = new();
    readonly HashSet<int> outside = new(), statics = new();
    readonly Stopwatch clock = Stopwatch.StartNew();
    Test running;
    string announced;
    bool late;

    public Recorder(Channel channel, bool coverage) => (this.channel, this.coverage) = (channel, coverage);

    public bool Failed { get; private set; }

    public void Start(string name)
    {
        Attribute();
        (running, late) = (Find(name), false);
        if (name != announced) channel.Write(new JsonObject { ["started"] = announced = name });
    }

    /// <summary>A row's result. Stryker takes whatever the same test case reaches after its first result for static.</summary>
    public void Report(string name, bool skipped, string failure)
    {
        Attribute();
        var test = Find(name);
        test.Skipped &= skipped;
        test.Failure ??= failure;
        Failed |= failure != null;
        late = true;
    }

    public void End()
    {
        Attribute();
        running = null;
    }

    public JsonObject Answer()
    {
        End();
        var results = tests.Select(test => (JsonNode)new JsonObject
        {
            ["name"] = test.Key,
            ["skipped"] = test.Value.Skipped,
            ["failure"] = test.Value.Failure,
            ["seconds"] = test.Value.Seconds,
            ["reached"] = List(test.Value.Reached),
        });
        return new JsonObject { ["tests"] = new JsonArray(results.ToArray()), ["outside"] = List(outside), ["static"] = List(statics) };
    }

    void Attribute()
    {
        if (running != null) running.Seconds += clock.Elapsed.TotalSeconds;
        clock.Restart();
        if (!coverage) return;
        var reached = new HashSet<int>();
        Switch.Drain(reached, outside);
        (running?.Reached ?? outside).UnionWith(reached);
        if (late) statics.UnionWith(reached);
    }

    Test Find(string name) => tests.TryGetValue(name, out var test) ? test : tests[name] = new Test();

    static JsonArray List(IEnumerable<int> ids) => new(ids.Select(id => (JsonNode)id).ToArray());

    sealed class Test
    {
        public readonly HashSet<int> Reached = new();
        public bool Skipped = true;
        public string Failure;
        public double Seconds;
    }
}
