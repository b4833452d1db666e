using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;

namespace Mutaflow;

/// <summary>A snapshot of the state of the process that a new load context does not reset.</summary>
sealed class ProcessState
{
    readonly Dictionary<string, object?> start = Read();

    /// <summary>Names something that has changed since the snapshot, or gives null.</summary>
    public string? FirstChange()
    {
        var now = Read();
        return now.Keys.Union(start.Keys)
            .FirstOrDefault(key => !Equals(now.GetValueOrDefault(key), start.GetValueOrDefault(key)));
    }

    static Dictionary<string, object?> Read()
    {
        ThreadPool.GetMinThreads(out var fewest, out _);
        ThreadPool.GetMaxThreads(out var most, out _);
        var state = new Dictionary<string, object?>
        {
            ["the current folder"] = CurrentFolder(),
            ["the default culture"] = CultureInfo.DefaultThreadCurrentCulture,
            ["the default UI culture"] = CultureInfo.DefaultThreadCurrentUICulture,
            ["Console.Out"] = Console.Out,
            ["Console.Error"] = Console.Error,
            ["Console.In"] = PrivateField(typeof(Console), "s_in"),
            ["the exit code"] = Environment.ExitCode,
            ["the thread pool's size"] = (fewest, most),
            ["the regular expression cache"] = Regex.CacheSize,
            ["the encoding providers"] = (PrivateField(typeof(EncodingProvider), "s_providers") as Array)?.Length,
        };
        Add(state, "the environment variable", Environment.GetEnvironmentVariables());
        Add(state, "the AppContext value", PrivateField(typeof(AppContext), "s_dataStore") as IDictionary);
        Add(state, "the AppContext switch", PrivateField(typeof(AppContext), "s_switches") as IDictionary);
        return state;
    }

    static void Add(Dictionary<string, object?> state, string kind, IDictionary? values)
    {
        if (values == null) return;
        lock (values)
        {
            foreach (DictionaryEntry entry in values) state[$"{kind} {entry.Key}"] = entry.Value;
        }
    }

    /// <summary>
    /// Reads a private field of the runtime, which offers no other way to list these values.
    /// Where a version lacks the field, it is not watched.
    /// </summary>
    static object? PrivateField(Type type, string field) =>
        type.GetField(field, BindingFlags.NonPublic | BindingFlags.Static)?.GetValue(null);

    static string? CurrentFolder()
    {
        try { return Environment.CurrentDirectory; }
        catch (IOException) { return null; } // a test deleted it
    }
}
