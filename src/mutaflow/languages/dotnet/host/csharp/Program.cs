// Answers "this mutant, these tests" until its input closes. wire.py holds the other side.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading;

namespace Mutaflow;

/// <summary>Tests is null for all that can be discovered. Without Fresh, the last load context is used again.</summary>
sealed record Ask(int Mutant, string[] Tests, bool Coverage, bool Fresh, HashSet<long> SkippedRows, HashSet<string> Spared)
{
    public bool Wants(string test, string row) => !Spared.Contains(test) && (SkippedRows.Count == 0 || !SkippedRows.Contains(Recorder.Row(row)));
}

static class Program
{
    static void Main()
    {
        var channel = new Channel();
        var options = channel.Read();
        Switch.Watch((string)options["mutated"]);

        var asks = new BlockingCollection<Ask>();
        new Thread(() => Serve(asks, channel, options)).Start();
        while (channel.Read() is { } ask)
        {
            var tests = ask["tests"]?.AsArray().Select(test => (string)test).ToArray();
            var rows = ask["skipped_rows"].AsArray().Select(row => (long)row).ToHashSet();
            var spared = ask["spared"].AsArray().Select(test => (string)test).ToHashSet();
            asks.Add(new Ask((int)ask["mutant"], tests, (bool)ask["coverage"], (bool)ask["fresh"], rows, spared));
        }
        Process.GetCurrentProcess().Kill();
    }

    static void Serve(BlockingCollection<Ask> asks, Channel channel, JsonNode options)
    {
        var state = new ProcessState();
        FreshContext context = null;
        channel.Write(new JsonObject { ["started"] = "" });
        foreach (var ask in asks.GetConsumingEnumerable())
        {
            if (ask.Fresh || context == null)
            {
                Switch.Abandon();
                Trace.Listeners.Clear();
                Trace.Listeners.Add(new ThrowingListener());
                context = new FreshContext();
            }
            Switch.Set(ask.Mutant, ask.Coverage);
            var recorder = new Recorder(channel, ask.Coverage);
            context.Run(() => Framework.Run(context.LoadFromAssemblyPath((string)options["assembly"]), ask, options, recorder));
            var answer = recorder.Answer();
            answer["changed"] = context.LeftBehind() ?? state.Change();
            answer["haunted"] = Switch.OldCopyRan() | FreshContext.OldCodeRan;
            answer["unswitched"] = Switch.Fault();
            channel.Write(answer);
        }
    }

    /// <summary>As under VSTest, a failed Debug.Assert fails the test and not the process.</summary>
    sealed class ThrowingListener : TraceListener
    {
        public override void Fail(string message, string detail) =>
            throw new InvalidOperationException($"Debug.Assert failed: {message} {detail}");

        public override void Write(string message) { }

        public override void WriteLine(string message) { }
    }
}
