// A load context with its own copy of every assembly in the tests' folder, packages included, so that statics start clean.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Threading;

namespace Mutaflow;

/// <summary>Not collectible, which would turn off quick compilation: the host is replaced when it has grown.</summary>
sealed class FreshContext : AssemblyLoadContext
{
    const int WindDownMilliseconds = 250;
    static readonly Dictionary<string, string> Own = FindOwn();
    // It flows to every thread, task and timer that the tests start, and so tells when one of them runs.
    static readonly AsyncLocal<FreshContext> Owner = new(Moved);
    static FreshContext current;
    int threads;

    /// <summary>A timer or task from an earlier context woke up.</summary>
    public static bool OldCodeRan { get; private set; }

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

    /// <summary>What a later context would not be rid of, or null.</summary>
    public string LeftBehind()
    {
        if (!SpinWait.SpinUntil(() => Volatile.Read(ref threads) <= 0, WindDownMilliseconds)) return "a thread left running";
        var escaped = Default.Assemblies.Select(assembly => assembly.GetName().Name).FirstOrDefault(Own.ContainsKey);
        return escaped == null ? null : $"{escaped}, loaded for the whole process";
    }

    protected override Assembly Load(AssemblyName name) =>
        Own.TryGetValue(name.Name, out var path) ? LoadFromAssemblyPath(path) : null;

    static void Moved(AsyncLocalValueChangedArgs<FreshContext> move)
    {
        if (move.PreviousValue is { } left) Interlocked.Decrement(ref left.threads);
        if (move.CurrentValue is not { } entered) return;
        Interlocked.Increment(ref entered.threads);
        if (entered != current) OldCodeRan = true;
    }

    /// <summary>The runtime has resolved deps.json for us. A package that upgrades part of a shared framework stays shared.</summary>
    static Dictionary<string, string> FindOwn()
    {
        var resolved = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES"))
            .Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries)
            .ToLookup(path => path.StartsWith(AppContext.BaseDirectory, StringComparison.Ordinal));
        var frameworks = resolved[false].Select(Path.GetDirectoryName).Distinct().ToArray();
        var own = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        foreach (var path in resolved[true].Concat(Directory.GetFiles(AppContext.BaseDirectory, "*.dll")))
        {
            var name = Path.GetFileNameWithoutExtension(path);
            var shared = Framework.Shared.Contains(name) || name.Contains(".TestPlatform.") || path == typeof(FreshContext).Assembly.Location
                || frameworks.Any(folder => File.Exists(Path.Combine(folder, name + ".dll")));
            if (!shared) own.TryAdd(name, path);
        }
        return own;
    }
}
