// Answers "run these tests" until its input closes. runners/warm_host.py holds the other side.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text.Json.Nodes;
using System.Threading;

namespace Mutaflow;

/// <summary>Tests is null for all that can be discovered. Without Reloads, the last load context is used again.</summary>
sealed record Request(string[] Tests, HashSet<string> Omitted, bool Coverage, bool Reloads);

static class Program
{
    static void Main()
    {
        var channel = new Channel();
        var options = channel.Read();
        var requests = new BlockingCollection<Request>();
        new Thread(() => Serve(requests, channel, options)).Start();
        while (channel.Read() is { } request)
        {
            var omitted = Names(request["omitted"]).ToHashSet();
            requests.Add(new Request(Names(request["tests"]), omitted, (bool)request["coverage"], (bool)request["reloads"]));
        }
        Process.GetCurrentProcess().Kill();
    }

    static string[] Names(JsonNode list) => list?.AsArray().Select(name => (string)name).ToArray();

    static void Serve(BlockingCollection<Request> requests, Channel channel, JsonNode options)
    {
        var state = new ProcessState();
        FreshContext context = null;
        ProbeMap map = null;
        channel.Write(new JsonObject { ["started"] = "" });
        foreach (var request in requests.GetConsumingEnumerable())
        {
            if (request.Reloads || context == null)
            {
                Trace.Listeners.Clear();
                Trace.Listeners.Add(new ThrowingListener());
                context = new FreshContext();
            }
            var recorder = new Recorder(channel, request.Coverage ? map ??= new ProbeMap((string)options["map"]) : null);
            context.Run(() => Framework.Run(context.LoadFromAssemblyPath((string)options["assembly"]), request, options, recorder));
            var answer = recorder.Answer();
            answer["dirty"] = context.LeftBehind() ?? state.Change();
            answer["stale_code_ran"] = FreshContext.OldCodeRan;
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
