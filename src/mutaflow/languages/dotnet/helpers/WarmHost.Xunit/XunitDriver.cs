using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading;
using Xunit;
using Xunit.Abstractions;
using Xunit.Sdk;

namespace Mutaflow;

/// <summary>Runs xunit 2 tests through the framework itself.</summary>
sealed class XunitDriver : IDriver
{
    public IReadOnlySet<string> SharedAssemblies { get; } =
        new HashSet<string> { "xunit.abstractions", "xunit.assert", "xunit.core", "xunit.execution.dotnet" };

    static void Main() => WarmHost.Serve(new XunitDriver());

    public void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder)
    {
        var settings = new Settings
        {
            // Listing rows is slow, but xunit orders a class's tests by their rows. A repeat has no order to keep.
            ["xunit.discovery.PreEnumerateTheories"] = request.Reloads && options.ListsRows,
            ["xunit.discovery.SynchronousMessageReporting"] = true,
            ["xunit.execution.SynchronousMessageReporting"] = true,
            ["xunit.execution.DisableParallelization"] = true,
        };
        var info = Reflector.Wrap(assembly);
        var framework = new TestFrameworkProxy(info, new NoSources(), new NullMessageSink());
        var isChosen = TestFilter.Parse(options.Filter);
        var cases = Discover(framework.GetDiscoverer(info), request.Tests, settings)
            .FindAll(test => !request.Omitted.Contains(Name(test)) && isChosen(property => Values(test, property)));
        var executor = framework.GetExecutor(assembly.GetName());
        bool GoesOn() => request.TakesCoverage || !recorder.Failed;
        foreach (var batch in Batches(assembly, cases).TakeWhile(_ => GoesOn()))
        {
            Sink.Until<ITestAssemblyFinished>(sink => executor.RunTests(batch, sink, settings), message =>
            {
                Record(message, batch, recorder);
                return GoesOn();
            });
        }
        // It ends on a timer, which must not pass for one that the tests left behind.
        using (ExecutionContext.SuppressFlow()) framework.Dispose();
    }

    static List<ITestCase> Discover(ITestFrameworkDiscoverer discoverer, string[]? names, Settings settings)
    {
        var cases = new List<ITestCase>();
        var wanted = names?.ToHashSet();
        bool Keep(IMessageSinkMessage message)
        {
            if (message is ITestCaseDiscoveryMessage found && wanted?.Contains(Name(found.TestCase)) != false)
                cases.Add(found.TestCase);
            return true;
        }
        if (names == null) Sink.Until<IDiscoveryCompleteMessage>(sink => discoverer.Find(false, sink, settings), Keep);
        foreach (var type in (names ?? []).Select(name => name[..name.LastIndexOf('.')]).Distinct())
        {
            Sink.Until<IDiscoveryCompleteMessage>(sink => discoverer.Find(type, false, sink, settings), Keep);
        }
        return cases;
    }

    /// <summary>
    /// Makes a batch of each test collection, since xunit would shuffle them.
    /// A suite that has its own order or framework is one batch.
    /// </summary>
    static IEnumerable<List<ITestCase>> Batches(Assembly assembly, List<ITestCase> cases)
    {
        var isCustom = assembly.CustomAttributes.Select(attribute => attribute.AttributeType).Any(type =>
            type == typeof(TestCollectionOrdererAttribute) || typeof(ITestFrameworkAttribute).IsAssignableFrom(type));
        return cases
            .GroupBy(test => isCustom ? "" : test.TestMethod.TestClass.TestCollection.DisplayName)
            .Select(group => group.ToList());
    }

    static void Record(IMessageSinkMessage message, List<ITestCase> batch, Recorder recorder)
    {
        switch (message)
        {
            case ITestCaseStarting starting:
                recorder.Start(Name(starting.TestCase));
                break;
            case ITestCaseFinished:
                recorder.End();
                break;
            case ITestFailed failed:
                var failure = $"{failed.Test.DisplayName}: {failed.Messages[0]}";
                recorder.Report(Name(failed.TestCase), skipped: false, failure);
                break;
            case ITestResultMessage result:
                recorder.Report(Name(result.TestCase), result is ITestSkipped, failure: null);
                break;
            case IFailureInformation cleanup:
                var last = ((cleanup as IExecutionMessage)?.TestCases ?? batch).Last();
                recorder.Report(Name(last), skipped: false, cleanup.Messages[0]);
                break;
        }
    }

    /// <summary>The values that a test has for a property of the user's filter.</summary>
    static string[] Values(ITestCase test, string property)
    {
        bool IsAskedFor(string name) => name.Equals(property, StringComparison.OrdinalIgnoreCase);
        if (IsAskedFor("FullyQualifiedName")) return [Name(test)];
        return test.Traits.Where(trait => IsAskedFor(trait.Key)).SelectMany(trait => trait.Value).ToArray();
    }

    static string Name(ITestCase test) => $"{test.TestMethod.TestClass.Class.Name}.{test.TestMethod.Method.Name}";

    /// <summary>Receives xunit's messages. Its handler returns false to stop the run.</summary>
    sealed class Sink(Func<IMessageSinkMessage, bool> handler) : LongLivedMarshalByRefObject, IMessageSink
    {
        /// <summary>Starts some work, and handles its messages until the last one has come.</summary>
        public static void Until<TLast>(Action<IMessageSink> start, Func<IMessageSinkMessage, bool> handle)
        {
            var done = new ManualResetEventSlim(false, spinCount: 0);
            start(new Sink(message =>
            {
                var goesOn = handle(message);
                if (message is TLast) done.Set();
                return goesOn;
            }));
            done.Wait();
        }

        public bool OnMessage(IMessageSinkMessage message) => handler(message);
    }

    /// <summary>xunit's options for discovery and execution, by their names.</summary>
    sealed class Settings : Dictionary<string, object?>, ITestFrameworkDiscoveryOptions, ITestFrameworkExecutionOptions
    {
        public TValue? GetValue<TValue>(string name) => TryGetValue(name, out var value) ? (TValue?)value : default;

        public void SetValue<TValue>(string name, TValue value) => this[name] = value;
    }

    /// <summary>Tells xunit nothing of where a test is written, which would take the symbols.</summary>
    sealed class NoSources : LongLivedMarshalByRefObject, ISourceInformationProvider
    {
        public ISourceInformation GetSourceInformation(ITestCase testCase) => new SourceInformation();

        public void Dispose() { }
    }
}
