using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Threading;

namespace Mutaflow;

/// <summary>
/// A load context with its own copy of each assembly in the tests' folder, packages included, so statics start clean.
/// It is not collectible, which would turn off quick compilation. The host is replaced when it has grown.
/// </summary>
/// <param name="reloaded">The path of each assembly that it loads itself, by name.</param>
/// <param name="onLoad">It is told each such path. The runtime keeps the file open, so no access time shows a reload.</param>
/// <param name="kept">The packages that it takes from an earlier context, if any.</param>
sealed class FreshLoadContext(Dictionary<string, string> reloaded, Action<string>? onLoad = null, Packages? kept = null)
    : AssemblyLoadContext
{
    const int WindDownMilliseconds = 250;

    // It flows to every thread, task and timer that the tests start, and so tells when one of them runs.
    static readonly AsyncLocal<FreshLoadContext?> Owner = new(OnOwnerChanged);
    static FreshLoadContext? current;
    int threads;

    static FreshLoadContext() => AppDomain.CurrentDomain.FirstChanceException += (_, thrown) =>
    {
        if (current is { KeepsPackages: true } && MixesTwoCopies(thrown.Exception)) StaleCodeRan = true;
    };

    /// <summary>
    /// True once a timer or task from an earlier context has run, or a kept package has handed out an object of one.
    /// The results must be discarded.
    /// </summary>
    public static bool StaleCodeRan { get; private set; }

    bool KeepsPackages => kept != null;

    /// <summary>
    /// The assemblies in the tests' folder, less the shared ones. The runtime has resolved deps.json for us.
    /// A package that upgrades part of a shared framework stays shared.
    /// </summary>
    public static Dictionary<string, string> AssembliesToReload(IReadOnlySet<string> shared)
    {
        var byBeingLocal = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")!)
            .Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries)
            .ToLookup(path => path.StartsWith(AppContext.BaseDirectory, StringComparison.Ordinal));
        var frameworks = byBeingLocal[false].Select(path => Path.GetDirectoryName(path)!).Distinct().ToArray();
        var found = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        foreach (var path in byBeingLocal[true].Concat(Directory.GetFiles(AppContext.BaseDirectory, "*.dll")))
        {
            var name = Path.GetFileNameWithoutExtension(path);
            var isShared = shared.Contains(name)
                || name.Contains(".TestPlatform.")
                || path == typeof(FreshLoadContext).Assembly.Location
                || frameworks.Any(folder => File.Exists(Path.Combine(folder, name + ".dll")));
            if (!isShared) found.TryAdd(name, path);
        }
        return found;
    }

    /// <summary>Runs the tests on a new thread, and waits for it.</summary>
    public void Run(Action tests)
    {
        current = this;
        var thread = new Thread(() =>
        {
            Owner.Value = this;
            using (EnterContextualReflection()) tests();
            Owner.Value = null;
        });
        thread.Start();
        thread.Join();
    }

    /// <summary>Names something that the tests left and a later context would not be rid of, or gives null.</summary>
    public string? LeftBehind()
    {
        if (!SpinWait.SpinUntil(() => Volatile.Read(ref threads) <= 0, WindDownMilliseconds))
            return "a thread left running";
        var escaped = Default.Assemblies.Select(loaded => loaded.GetName().Name!).FirstOrDefault(reloaded.ContainsKey);
        return escaped == null ? null : $"{escaped}, loaded for the whole process";
    }

    protected override Assembly? Load(AssemblyName assemblyName)
    {
        if (!reloaded.TryGetValue(assemblyName.Name!, out var path)) return null;
        if (kept?.Find(assemblyName) is { } package) return package;
        onLoad?.Invoke(path);
        return LoadFromAssemblyPath(path);
    }

    /// <summary>Whether it is the runtime's "[A]Item cannot be cast to [B]Item", for two types of one name.</summary>
    static bool MixesTwoCopies(Exception error) =>
        error is InvalidCastException && error.Message.StartsWith("[A]", StringComparison.Ordinal);

    static void OnOwnerChanged(AsyncLocalValueChangedArgs<FreshLoadContext?> change)
    {
        if (change.PreviousValue is { } left) Interlocked.Decrement(ref left.threads);
        if (change.CurrentValue is not { } entered) return;
        Interlocked.Increment(ref entered.threads);
        if (entered != current) StaleCodeRan = true;
    }
}
