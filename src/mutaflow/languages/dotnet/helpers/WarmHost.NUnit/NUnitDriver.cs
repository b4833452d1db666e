// Runs NUnit tests through the framework itself, one at a time: its VSTest adapter would load them outside our context.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using NUnit.Framework.Api;
using NUnit.Framework.Interfaces;
using NUnit.Framework.Internal;

namespace Mutaflow;

static class Framework
{
    public static readonly HashSet<string> Shared = new() { "nunit.framework", "nunit.framework.legacy" };
    static (Assembly Assembly, NUnitTestAssemblyRunner Runner) loaded;

    /// <summary>Tests are listed once a context: that is slow, and a row's name may change once its values are used.</summary>
    public static void Run(Assembly assembly, Request request, JsonNode options, Recorder recorder)
    {
        if (loaded.Assembly != assembly) loaded = (assembly, Load(assembly, request, options));
        loaded.Runner.Run(new Listener(recorder, request.Tests), new Chosen(request, Filter.From(options)));
    }

    static NUnitTestAssemblyRunner Load(Assembly assembly, Request request, JsonNode options)
    {
        var settings = new Dictionary<string, object>
        {
            ["NumberOfTestWorkers"] = 0,
            ["SynchronousEvents"] = true,
            ["StopOnError"] = !request.Coverage,
            ["RandomSeed"] = 1,
            ["WorkDirectory"] = AppContext.BaseDirectory.TrimEnd('/', '\\'),
            ["TestParametersDictionary"] = options["parameters"].AsObject().ToDictionary(pair => pair.Key, pair => (string)pair.Value),
        };
        if (request.Tests != null) settings["LOAD"] = request.Tests.ToList();
        var runner = new NUnitTestAssemblyRunner(new DefaultTestAssemblyBuilder());
        runner.Load(assembly, settings);
        return runner;
    }

    static string TypeName(ITest test)
    {
        while (test is not TestFixture && test.Parent != null) test = test.Parent;
        var type = test.TypeInfo?.Type;
        return (type?.IsGenericType == true ? type.GetGenericTypeDefinition() : type)?.FullName;
    }

    static string Name(ITest test) => $"{TypeName(test)}.{test.Method.Name}";

    static string[] Values(ITest test, string property) => property.ToLowerInvariant() switch
    {
        "fullyqualifiedname" => new[] { test.FullName },
        "name" => new[] { test.Name },
        "testcategory" or "category" => Inherited(test, "Category").ToArray(),
        _ => Inherited(test, property).ToArray(),
    };

    static IEnumerable<string> Inherited(ITest test, string property) => test == null
        ? Enumerable.Empty<string>()
        : test.Properties.Keys.Where(key => key.Equals(property, StringComparison.OrdinalIgnoreCase))
            .SelectMany(key => test.Properties[key].Cast<object>().Select(value => $"{value}"))
            .Concat(Inherited(test.Parent, property));

    sealed record Chosen(Request Request, Chooses Chooses) : ITestFilter
    {
        readonly HashSet<string> asked = Request.Tests?.ToHashSet();

        public bool Pass(ITest test)
        {
            var name = test.Method == null ? "" : Name(test);
            if (name != "" && asked?.Contains(name) == false) return false;
            return test.HasChildren ? test.Tests.Any(Pass) : !Request.Omitted.Contains(name) && Chooses(property => Values(test, property));
        }

        public bool IsExplicitMatch(ITest test) => false;

        public TNode ToXml(bool recursive) => new("filter");

        public TNode AddToXml(TNode parent, bool recursive) => parent.AddElement("filter");
    }

    sealed record Listener(Recorder Recorder, string[] Asked) : ITestListener
    {
        string latest;

        public void TestStarted(ITest test)
        {
            if (!test.IsSuite) Recorder.Start(latest = Name(test));
        }

        public void TestFinished(ITestResult result)
        {
            var (test, status) = (result.Test, result.ResultState.Status);
            var failure = status == TestStatus.Failed ? $"{test.FullName}: {result.Message}" : null;
            if (test.HasChildren)
            {
                // A failed OneTimeTearDown fails no test, and yet `dotnet test` fails.
                if (failure != null && result.ResultState.Site == FailureSite.TearDown) Recorder.Report(latest ?? test.FullName, false, failure);
                return;
            }
            if (test.Method != null) Recorder.Report(Name(test), status == TestStatus.Skipped, failure);
            else if (failure != null && test is TestFixture) Recorder.Report(Blame(TypeName(test)), false, failure);
            Recorder.End();
        }

        /// <summary>A fixture that cannot be built has no tests to fail.</summary>
        string Blame(string type) => Asked?.FirstOrDefault(name => name.StartsWith(type + ".", StringComparison.Ordinal)) ?? type;

        public void TestOutput(TestOutput output) { }

        public void SendMessage(TestMessage message) { }
    }
}
