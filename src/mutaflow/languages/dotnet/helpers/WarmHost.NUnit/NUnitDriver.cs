using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using NUnit.Framework.Api;
using NUnit.Framework.Interfaces;
using NUnit.Framework.Internal;

namespace Mutaflow;

/// <summary>
/// Runs NUnit tests through the framework itself. Its VSTest adapter would load them outside our load context.
/// </summary>
sealed class NUnitDriver : IDriver
{
    Assembly? loaded;
    NUnitTestAssemblyRunner? runner;

    public IReadOnlySet<string> SharedAssemblies { get; } =
        new HashSet<string> { "nunit.framework", "nunit.framework.legacy" };

    static void Main() => WarmHost.Serve(new NUnitDriver());

    public void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder)
    {
        // Tests are listed once a context. That is slow, and a row's name may change once its values are used.
        if (runner == null || loaded != assembly) (loaded, runner) = (assembly, Load(assembly, request, options));
        runner.Run(new Listener(recorder, request.Tests), new RequestFilter(request, TestFilter.Parse(options.Filter)));
    }

    static NUnitTestAssemblyRunner Load(Assembly assembly, RunRequest request, HostOptions options)
    {
        var settings = new Dictionary<string, object>
        {
            ["NumberOfTestWorkers"] = 0,
            ["SynchronousEvents"] = true,
            ["StopOnError"] = !request.TakesCoverage,
            ["RandomSeed"] = 1,
            ["WorkDirectory"] = AppContext.BaseDirectory.TrimEnd('/', '\\'),
            ["TestParametersDictionary"] = new Dictionary<string, string>(options.Parameters),
        };
        if (request.Tests != null) settings["LOAD"] = request.Tests.ToList();
        var runner = new NUnitTestAssemblyRunner(new DefaultTestAssemblyBuilder());
        runner.Load(assembly, settings);
        return runner;
    }

    static string? ClassName(ITest test)
    {
        while (test is not TestFixture && test.Parent != null) test = test.Parent;
        var type = test.TypeInfo?.Type;
        return (type?.IsGenericType == true ? type.GetGenericTypeDefinition() : type)?.FullName;
    }

    static string Name(ITest test) => $"{ClassName(test)}.{test.Method!.Name}";

    /// <summary>The values that a test has for a property of the user's filter.</summary>
    static string[] Values(ITest test, string property) => property.ToLowerInvariant() switch
    {
        "fullyqualifiedname" => [test.FullName],
        "name" => [test.Name],
        "testcategory" or "category" => InheritedValues(test, "Category").ToArray(),
        _ => InheritedValues(test, property).ToArray(),
    };

    static IEnumerable<string> InheritedValues(ITest? test, string property)
    {
        if (test == null) return [];
        return test.Properties.Keys
            .Where(key => key.Equals(property, StringComparison.OrdinalIgnoreCase))
            .SelectMany(key => test.Properties[key].Cast<object>().Select(value => $"{value}"))
            .Concat(InheritedValues(test.Parent, property));
    }

    /// <summary>Passes the tests that both the request and the user's filter choose.</summary>
    sealed class RequestFilter(RunRequest request, TestPredicate isChosen) : ITestFilter
    {
        readonly HashSet<string>? requested = request.Tests?.ToHashSet();

        public bool Pass(ITest test)
        {
            var name = test.Method == null ? "" : Name(test);
            if (name != "" && requested?.Contains(name) == false) return false;
            if (test.HasChildren) return test.Tests.Any(Pass);
            return !request.Omitted.Contains(name) && isChosen(property => Values(test, property));
        }

        public bool IsExplicitMatch(ITest test) => false;

        public TNode ToXml(bool recursive) => new("filter");

        public TNode AddToXml(TNode parentNode, bool recursive) => parentNode.AddElement("filter");
    }

    /// <summary>Passes NUnit's events on to the recorder.</summary>
    sealed class Listener(Recorder recorder, string[]? requested) : ITestListener
    {
        string? latest;

        public void TestStarted(ITest test)
        {
            if (test.IsSuite) return;
            latest = Name(test);
            recorder.Start(latest);
        }

        public void TestFinished(ITestResult result)
        {
            var (test, status) = (result.Test, result.ResultState.Status);
            var failure = status == TestStatus.Failed ? $"{test.FullName}: {result.Message}" : null;
            if (test.HasChildren)
            {
                // A failed OneTimeTearDown fails no test, and yet `dotnet test` fails.
                if (failure != null && result.ResultState.Site == FailureSite.TearDown)
                    recorder.Report(latest ?? test.FullName, skipped: false, failure);
                return;
            }
            if (test.Method != null)
                recorder.Report(Name(test), status == TestStatus.Skipped, failure);
            else if (failure != null && test is TestFixture)
                recorder.Report(FirstRequestedIn(ClassName(test) ?? test.FullName), skipped: false, failure);
            recorder.End();
        }

        public void TestOutput(TestOutput output) { }

        public void SendMessage(TestMessage message) { }

        /// <summary>The test that is blamed when a fixture cannot be built, and so has no tests to fail.</summary>
        string FirstRequestedIn(string fixture) =>
            requested?.FirstOrDefault(name => name.StartsWith(fixture + ".", StringComparison.Ordinal)) ?? fixture;
    }
}
