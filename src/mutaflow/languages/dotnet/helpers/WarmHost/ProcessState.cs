// What a load context does not reset, as it was when the host started.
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

sealed class ProcessState
{
    readonly Dictionary<string, object> start = Read();

    /// <summary>The name of something that differs now, or null.</summary>
    public string Change()
    {
        var now = Read();
        return now.Keys.Union(start.Keys).FirstOrDefault(key => !Equals(now.GetValueOrDefault(key), start.GetValueOrDefault(key)));
    }

    static Dictionary<string, object> Read()
    {
        ThreadPool.GetMinThreads(out var fewest, out _);
        ThreadPool.GetMaxThreads(out var most, out _);
        var state = new Dictionary<string, object>
        {
            ["the current folder"] = CurrentFolder(),
            ["the default culture"] = CultureInfo.DefaultThreadCurrentCulture,
            ["the default UI culture"] = CultureInfo.DefaultThreadCurrentUICulture,
            ["Console.Out"] = Console.Out,
            ["Console.Error"] = Console.Error,
            ["Console.In"] = Hidden(typeof(Console), "s_in"),
            ["the exit code"] = Environment.ExitCode,
            ["the thread pool's size"] = (fewest, most),
            ["the regular expression cache"] = Regex.CacheSize,
            ["the encoding providers"] = (Hidden(typeof(EncodingProvider), "s_providers") as Array)?.Length,
        };
        Add(state, "the environment variable", Environment.GetEnvironmentVariables());
        Add(state, "the AppContext value", Hidden(typeof(AppContext), "s_dataStore") as IDictionary);
        Add(state, "the AppContext switch", Hidden(typeof(AppContext), "s_switches") as IDictionary);
        return state;
    }

    static void Add(Dictionary<string, object> state, string kind, IDictionary values)
    {
        if (values == null) return;
        lock (values)
        {
            foreach (DictionaryEntry entry in values) state[$"{kind} {entry.Key}"] = entry.Value;
        }
    }

    /// <summary>The runtime offers no way to list these. Where a version lacks the field, it is not watched.</summary>
    static object Hidden(Type type, string field) =>
        type.GetField(field, BindingFlags.NonPublic | BindingFlags.Static)?.GetValue(null);

    static string CurrentFolder()
    {
        try { return Environment.CurrentDirectory; }
        catch (IOException) { return null; } // a test deleted it
    }
}
