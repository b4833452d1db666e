using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime;
using System.Text.Json.Nodes;
using System.Threading;

namespace Mutaflow;

/// <summary>
/// The warm host: a process that stays up, and loads the tests and the library afresh for each run.
/// It is told its options by `configure`, and then answers each `run`. Meanwhile it sends `started` for each test.
/// A `run` may ask for the shared types that the tests can reach, and may keep the packages of the first one.
/// runners/warm_host.py holds the other side.
/// </summary>
public sealed class WarmHost
{
    const int MostRoundsOfTimers = 4;
    readonly IDriver driver;
    readonly HostOptions options;
    readonly Action<string> announce;
    readonly Dictionary<string, string> reloaded;
    readonly ProcessState state = new();
    readonly Timers timers = new();
    readonly ProbeMap map;
    readonly JsonNode originals;
    FreshLoadContext? context;
    Packages? packages;

    WarmHost(IDriver driver, HostOptions options, JsonNode originals, Action<string> announce)
    {
        this.driver = driver;
        this.options = options;
        this.originals = originals;
        this.announce = announce;
        reloaded = FreshLoadContext.AssembliesToReload(driver.SharedAssemblies);
        map = new ProbeMap(options.Map);
    }

    /// <summary>Serves until the input closes. Tests run on other threads, so one that hangs is no obstacle.</summary>
    public static void Serve(IDriver driver)
    {
        var (input, output) = StandardStreams.Take();
        var rpc = new RpcServer(new StreamReader(input), output);
        if (rpc.Read() is not { } configure) return;
        var runs = new BlockingCollection<RpcCall>();
        new Thread(() => Answer(runs, rpc, driver, configure.Params)).Start();
        while (rpc.Read() is { } run) runs.Add(run);
        Process.GetCurrentProcess().Kill();
    }

    static void Answer(BlockingCollection<RpcCall> runs, RpcServer rpc, IDriver driver, JsonNode given)
    {
        void Announce(string test) => rpc.Notify("started", new JsonObject { ["test"] = test });
        var host = new WarmHost(driver, OptionsOf(given), given.Field("originals"), Announce);
        Announce(""); // the runtime has started, so the limits of tests apply from now on
        foreach (var run in runs.GetConsumingEnumerable())
        {
            var result = host.Run(RequestOf(run.Params), (bool)run.Params.Field("keeps_packages"));
            if ((bool)run.Params.Field("lists_shared_types")) result["shared_types"] = host.SharedTypesOfTests();
            rpc.Answer(run, result.ToJsonString());
        }
    }

    /// <summary>
    /// The files as they were built stand in for ours, which also name the types of our probe.
    /// And to read one of ours would put it into the run's footprint.
    /// </summary>
    Dictionary<string, string> Originals()
    {
        var library = originals.Text("library");
        var assemblies = reloaded.ToDictionary(pair => pair.Key, pair => Original(pair.Value), reloaded.Comparer);
        assemblies[Path.GetFileNameWithoutExtension(library)] = library;
        return assemblies;
    }

    string Original(string path) =>
        Path.Combine(originals.Text("folder"), Path.GetRelativePath(AppContext.BaseDirectory, path));

    JsonArray SharedTypesOfTests() =>
        new(SharedTypes.NamedBy(Original(options.Assembly), Originals()).Select(name => (JsonNode?)name).ToArray());

    JsonObject Run(RunRequest request, bool keepsPackages)
    {
        var compiledBefore = JitInfo.GetCompiledMethodCount();
        if (request.Reloads || context == null) context = Reload(keepsPackages);
        timers.Resume();
        var recorder = new Recorder(announce, request.TakesCoverage ? map : null);
        string? unsupported = null;
        context.Run(() =>
        {
            try { driver.Run(context.LoadFromAssemblyPath(options.Assembly), request, options, recorder); }
            catch (UnsupportedException why) { unsupported = why.Message; }
        });
        var result = recorder.Results();
        result["unsupported"] = unsupported;
        var leftBehind = context.LeftBehind();
        // A callback that is under way may start the next timer.
        for (var round = 0; round < MostRoundsOfTimers && leftBehind == null && timers.Stop(); round++)
        {
            leftBehind = context.LeftBehind();
        }
        result["dirty"] = leftBehind ?? state.FirstChange();
        result["stale_code_ran"] = FreshLoadContext.StaleCodeRan;
        result["compiled_methods"] = JitInfo.GetCompiledMethodCount() - compiledBefore;
        return result;
    }

    FreshLoadContext Reload(bool keepsPackages)
    {
        void NoteAsRead(string path) => map.Note("reloaded", path);
        Trace.Listeners.Clear();
        Trace.Listeners.Add(new ThrowingListener());
        timers.Forget();
        var kept = keepsPackages ? packages : null;
        foreach (var path in kept?.Loaded ?? []) NoteAsRead(path);
        var fresh = new FreshLoadContext(reloaded, NoteAsRead, kept);
        packages ??= new Packages(fresh, Originals(), IsRenewed);
        return fresh;
    }

    /// <summary>Whether even a reload that keeps packages loads this assembly afresh.</summary>
    bool IsRenewed(string name) =>
        Names(originals.Field("own")).Contains(name, reloaded.Comparer)
        || Names(originals.Field("frameworks")).Any(start => name.StartsWith(start, StringComparison.OrdinalIgnoreCase));

    static HostOptions OptionsOf(JsonNode given) => new(
        given.Text("assembly"),
        given.Text("map"),
        given.Text("filter"),
        given.Field("parameters").AsObject().ToDictionary(pair => pair.Key, pair => (string)pair.Value!),
        (bool)given.Field("list_rows"));

    static RunRequest RequestOf(JsonNode given) => new(
        given["tests"] is { } tests ? Names(tests).ToArray() : null,
        Names(given.Field("omitted")).ToHashSet(),
        (bool)given.Field("coverage"),
        (bool)given.Field("reloads"));

    static IEnumerable<string> Names(JsonNode list) => list.AsArray().Select(name => (string)name!);

    /// <summary>Makes a failed Debug.Assert fail the test and not the process, as under VSTest.</summary>
    sealed class ThrowingListener : TraceListener
    {
        public override void Fail(string? message, string? detailMessage) =>
            throw new InvalidOperationException($"Debug.Assert failed: {message} {detailMessage}");

        public override void Write(string? message) { }

        public override void WriteLine(string? message) { }
    }
}
