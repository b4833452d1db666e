using System;
using System.Collections.Generic;
using System.Reflection;

namespace Mutaflow;

/// <summary>Runs the tests of one test framework. Each driver is a program whose Main calls WarmHost.Serve.</summary>
public interface IDriver
{
    /// <summary>The framework's assemblies that the driver uses too. They are loaded once, for all runs.</summary>
    IReadOnlySet<string> SharedAssemblies { get; }

    /// <summary>Runs the tests one at a time. Unless the run takes coverage, it stops at the first failure.</summary>
    void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder);
}

/// <summary>A driver cannot run these tests as `dotnet test` would. The message completes "because ...".</summary>
public sealed class UnsupportedException(string why) : Exception(why);

/// <summary>The settings that hold for all of a host's runs.</summary>
/// <param name="Assembly">The path of the test assembly.</param>
/// <param name="Map">The path of the probe's map.</param>
/// <param name="Filter">The user's test-case-filter as TestFilter reads it, or nothing.</param>
/// <param name="Parameters">The TestRunParameters of the user's run settings.</param>
/// <param name="ListsRows">Whether the rows of theories are listed before they run.</param>
public sealed record HostOptions(
    string Assembly, string Map, string Filter, Dictionary<string, string> Parameters, bool ListsRows);

/// <summary>Asks for one run. A test's name is that of its class, a dot, and that of its method.</summary>
/// <param name="Tests">The tests to run, or null for all that can be discovered.</param>
/// <param name="Omitted">The tests to leave out.</param>
/// <param name="TakesCoverage">Whether each test gets the mutants that it reached.</param>
/// <param name="Reloads">If false, the last run's load context is used again.</param>
public sealed record RunRequest(string[]? Tests, HashSet<string> Omitted, bool TakesCoverage, bool Reloads);
