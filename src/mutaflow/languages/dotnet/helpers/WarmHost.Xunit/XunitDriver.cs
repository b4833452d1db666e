// Runs xunit 2 tests through the framework itself, one at a time.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using System.Threading;
using Xunit;
using Xunit.Abstractions;
using Xunit.Sdk;

namespace Mutaflow;

static class Framework
{
    public static readonly HashSet<string> Shared = new() { "xunit.abstractions", "xunit.assert", "xunit.core", "xunit.execution.dotnet" };

    public static void Run(Assembly assembly, Request request, JsonNode options, Recorder recorder)
    {
        var settings = new Settings
        {
            // Listing rows beforehand is slow, but xunit orders a class's tests by their rows. A repeat has no order to keep.
            ["xunit.discovery.PreEnumerateTheories"] = request.Reloads && (bool)options["list_rows"],
            ["xunit.discovery.SynchronousMessageReporting"] = true,
            ["xunit.execution.SynchronousMessageReporting"] = true,
            ["xunit.execution.DisableParallelization"] = true,
        };
        var info = Reflector.Wrap(assembly);
        var framework = new TestFrameworkProxy(info, new NoSources(), new NullMessageSink());
        var chooses = Filter.From(options);
        var cases = Discover(framework.GetDiscoverer(info), request.Tests, settings)
            .FindAll(test => !request.Omitted.Contains(Name(test)) && chooses(property => Values(test, property)));
        var executor = framework.GetExecutor(assembly.GetName());
        bool GoesOn() => request.Coverage || !recorder.Failed;
        foreach (var batch in Batches(assembly, cases).TakeWhile(_ => GoesOn()))
        {
            Sink.Await<ITestAssemblyFinished>(sink => executor.RunTests(batch, sink, settings), message =>
            {
                Record(message, batch, recorder);
                return GoesOn();
            });
        }
        // It ends on a timer, which must not pass for one that the tests left behind.
        using (ExecutionContext.SuppressFlow()) framework.Dispose();
    }

    static List<ITestCase> Discover(ITestFrameworkDiscoverer discoverer, string[] names, Settings settings)
    {
        var cases = new List<ITestCase>();
        var wanted = names?.ToHashSet();
        bool Keep(IMessageSinkMessage message)
        {
            if (message is ITestCaseDiscoveryMessage found && wanted?.Contains(Name(found.TestCase)) != false) cases.Add(found.TestCase);
            return true;
        }
        if (names == null) Sink.Await<IDiscoveryCompleteMessage>(sink => discoverer.Find(false, sink, settings), Keep);
        foreach (var type in (names ?? Array.Empty<string>()).Select(name => name[..name.LastIndexOf('.')]).Distinct())
        {
            Sink.Await<IDiscoveryCompleteMessage>(sink => discoverer.Find(type, false, sink, settings), Keep);
        }
        return cases;
    }

    /// <summary>xunit shuffles its collections, so they are run singly, unless the suite has its own order or framework.</summary>
    static IEnumerable<List<ITestCase>> Batches(Assembly assembly, List<ITestCase> cases)
    {
        var custom = assembly.CustomAttributes.Select(attribute => attribute.AttributeType).Any(type =>
            type == typeof(TestCollectionOrdererAttribute) || typeof(ITestFrameworkAttribute).IsAssignableFrom(type));
        return cases.GroupBy(test => custom ? "" : test.TestMethod.TestClass.TestCollection.DisplayName).Select(group => group.ToList());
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
                recorder.Report(Name(failed.TestCase), false, $"{failed.Test.DisplayName}: {failed.Messages[0]}");
                break;
            case ITestResultMessage result:
                recorder.Report(Name(result.TestCase), result is ITestSkipped, null);
                break;
            case IFailureInformation cleanup:
                recorder.Report(Name(((cleanup as IExecutionMessage)?.TestCases ?? batch).Last()), false, cleanup.Messages[0]);
                break;
        }
    }

    static string[] Values(ITestCase test, string property) =>
        property.Equals("FullyQualifiedName", StringComparison.OrdinalIgnoreCase)
            ? new[] { Name(test) }
            : test.Traits.Where(trait => trait.Key.Equals(property, StringComparison.OrdinalIgnoreCase)).SelectMany(trait => trait.Value).ToArray();

    static string Name(ITestCase test) => $"{test.TestMethod.TestClass.Class.Name}.{test.TestMethod.Method.Name}";

    sealed class Sink : LongLivedMarshalByRefObject, IMessageSink
    {
        Func<IMessageSinkMessage, bool> handle;

        public static void Await<TLast>(Action<IMessageSink> start, Func<IMessageSinkMessage, bool> handle)
        {
            var done = new ManualResetEventSlim(false, spinCount: 0);
            start(new Sink
            {
                handle = message =>
                {
                    var goesOn = handle(message);
                    if (message is TLast) done.Set();
                    return goesOn;
                },
            });
            done.Wait();
        }

        public bool OnMessage(IMessageSinkMessage message) => handle(message);
    }

    sealed class Settings : Dictionary<string, object>, ITestFrameworkDiscoveryOptions, ITestFrameworkExecutionOptions
    {
        public TValue GetValue<TValue>(string name) => TryGetValue(name, out var value) ? (TValue)value : default;

        public void SetValue<TValue>(string name, TValue value) => this[name] = value;
    }

    sealed class NoSources : LongLivedMarshalByRefObject, ISourceInformationProvider
    {
        public ISourceInformation GetSourceInformation(ITestCase test) => new SourceInformation();

        public void Dispose() { }
    }
}
