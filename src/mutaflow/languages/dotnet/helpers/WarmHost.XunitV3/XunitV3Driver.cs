using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;
using Xunit;
using Xunit.Runner.Common;
using Xunit.Runner.InProc.SystemConsole;
using Xunit.Sdk;
using Xunit.v3;

namespace Mutaflow;

/// <summary>Runs xunit.v3 tests through the framework itself, in the steps that their own Main would take.</summary>
sealed class XunitV3Driver : IDriver
{
    readonly SharedFramework shared = new(
        "xunit.v3.assert", "xunit.v3.common", "xunit.v3.core", "xunit.v3.runner.common", "xunit.v3.runner.inproc.console",
        "xunit.v3.mtp-v1", "xunit.v3.mtp-v2");

    public IReadOnlySet<string> SharedAssemblies => shared.Names;

    static void Main() => WarmHost.Serve(new XunitV3Driver());

    public void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder) =>
        shared.Run(assembly, () => RunInThePipeline(assembly, request, options, recorder).GetAwaiter().GetResult());

    static async Task RunInThePipeline(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder)
    {
        TestProgram.Enter(assembly, request);
        SerializationHelper.Instance.AddRegisteredSerializers(assembly, []);
        var startup = await ProjectAssemblyRunner.InvokePipelineStartup(assembly, null);
        TestContext.SetForInitialization(null, false, false);
        var framework = ExtensibilityPointFactory.GetTestFramework(assembly);
        await using (var disposables = new DisposalTracker())
        {
            disposables.Add(framework);
            if (startup != null) framework.SetTestPipelineStartup(startup);
            var config = ConfigOf(options);
            var cases = await Discover(framework.GetDiscoverer(assembly), assembly, request, options, config);
            foreach (var test in cases) disposables.Add(test);
            var settings = TestFrameworkOptions.ForExecution(config);
            settings.SetValue("xunit.execution.DisableParallelization", true);
            settings.SetValue("xunit.execution.ParallelMode", "None"); // from version 4 on
            await framework.GetExecutor(assembly).RunTestCases(cases, new Sink(cases, request, recorder), settings);
        }
        if (startup != null) await startup.StopAsync();
    }

    static TestAssemblyConfiguration ConfigOf(HostOptions options)
    {
        var config = new TestAssemblyConfiguration();
        ConfigReader_Json.Load(config, options.Assembly, null);
        config.SynchronousMessageReporting = true;
        config.StopOnFail = false;
        // Listing rows is slow. But a row may have traits of its own, which a filter must see.
        config.PreEnumerateTheories ??= options.Filter != "";
        return config;
    }

    static async Task<List<ITestCase>> Discover(
        ITestFrameworkDiscoverer discoverer, Assembly assembly, RunRequest request, HostOptions options,
        TestAssemblyConfiguration config)
    {
        var cases = new List<ITestCase>();
        var (requested, isChosen) = (request.Tests?.ToHashSet(), TestFilter.Parse(options.Filter));
        var classes = requested?.Select(name => assembly.GetType(name[..name.LastIndexOf('.')])).OfType<Type>().Distinct();
        ValueTask<bool> Keep(ITestCase test)
        {
            var isRequested = requested?.Contains(Name(test)) != false && !request.Omitted.Contains(Name(test));
            if (isRequested && isChosen(property => Values(test, property))) cases.Add(test);
            return new(true);
        }
        await discoverer.Find(Keep, TestFrameworkOptions.ForDiscovery(config), classes?.ToArray());
        return cases;
    }

    /// <summary>The values that a test has for a property of the user's filter.</summary>
    static string[] Values(ITestCase test, string property)
    {
        bool IsAskedFor(string name) => name.Equals(property, StringComparison.OrdinalIgnoreCase);
        if (IsAskedFor("FullyQualifiedName")) return [Name(test)];
        return test.Traits.Where(trait => IsAskedFor(trait.Key)).SelectMany(trait => trait.Value).ToArray();
    }

    static string Name(ITestCase test) => $"{test.TestClassName}.{test.TestMethodName}";

    /// <summary>Passes xunit's messages on to the recorder. It answers false to stop the run.</summary>
    sealed class Sink(List<ITestCase> cases, RunRequest request, Recorder recorder) : IMessageSink
    {
        readonly ILookup<string, ITestCase> byId = cases.ToLookup(test => test.UniqueID);
        string latest = cases.Select(Name).FirstOrDefault() ?? "", row = "";

        public bool OnMessage(IMessageSinkMessage message)
        {
            switch (message)
            {
                case ITestCaseStarting starting:
                    recorder.Start(latest = byId[starting.TestCaseUniqueID].Select(Name).FirstOrDefault() ?? latest);
                    break;
                case ITestStarting starting:
                    row = starting.TestDisplayName;
                    break;
                case ITestCaseFinished:
                    recorder.End();
                    break;
                case ITestFailed failed:
                    recorder.Report(latest, skipped: false, $"{row}: {failed.Messages[0]}");
                    break;
                case ITestResultMessage result:
                    recorder.Report(latest, skipped: result is not ITestPassed, failure: null);
                    break;
                case IErrorMetadata cleanup:
                    recorder.Report(latest, skipped: false, cleanup.Messages[0]);
                    break;
            }
            return request.TakesCoverage || !recorder.Failed;
        }
    }
}
