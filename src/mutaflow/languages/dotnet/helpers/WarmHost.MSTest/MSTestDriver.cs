using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;
using System.Xml.Linq;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

namespace Mutaflow;

/// <summary>
/// Runs MSTest tests through the adapter that both test platforms use. It reports each start and result at once.
/// The adapter loads the tests by name, which finds those of the current load context.
/// </summary>
sealed class MSTestDriver : IDriver
{
    const string Adapter = "Microsoft.VisualStudio.TestPlatform.MSTest.TestAdapter";
    const BindingFlags Any =
        BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    // Version 4 gave the assemblies new names.
    readonly SharedFramework framework = new(
        "MSTest.TestAdapter",
        "MSTestAdapter.PlatformServices",
        "MSTest.TestFramework",
        "MSTest.TestFramework.Extensions",
        Adapter,
        "Microsoft.VisualStudio.TestPlatform.MSTestAdapter.PlatformServices",
        "Microsoft.VisualStudio.TestPlatform.TestFramework",
        "Microsoft.VisualStudio.TestPlatform.TestFramework.Extensions");

    public IReadOnlySet<string> SharedAssemblies => framework.Names;

    /// <summary>The object through which the adapter reflects, and learns that it should stop.</summary>
    object Services => framework.TypeNamed($"{Adapter}.PlatformServiceProvider").GetProperty("Instance", Any)!.GetValue(null)!;

    /// <summary>It lets the clean-ups run. Before 3.7 there is none, and a run that has any must go on.</summary>
    PropertyInfo? GracefulStop => Services.GetType().GetProperty("IsGracefulStopRequested");

    static void Main() => WarmHost.Serve(new MSTestDriver());

    public void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder) =>
        framework.Run(assembly, () =>
        {
            var isOnThePlatform = TestProgram.IsOnThePlatform(assembly);
            if (isOnThePlatform) TestProgram.Enter(assembly, request);
            var type = framework.TypeNamed($"{Adapter}.MSTestExecutor");
            var executor = (ITestExecutor)Activator.CreateInstance(type)!;
            var listener = new Listener(recorder, request.TakesCoverage ? null : () => Stop(executor, assembly));
            GracefulStop?.SetValue(Services, false);
            if (request.Tests != null) DiscoverOnly(request.Tests.Select(ClassOf).ToHashSet());
            try
            {
                Execute(executor, options.Assembly, new RunContext(request, options), listener, isOnThePlatform);
            }
            catch (OperationCanceledException) when (recorder.Failed)
            {
                // That is how a cancelled run ends.
            }
            if (request.TakesCoverage) CreditHooks(assembly, recorder);
        });

    /// <summary>Newer versions do not serialise the rows of data under Microsoft.Testing.Platform.</summary>
    static void Execute(ITestExecutor executor, string source, RunContext context, Listener listener, bool isOnThePlatform)
    {
        string[] sources = [source];
        var withFlag = executor.GetType().GetMethods(Any).FirstOrDefault(method =>
            method.Name == "RunTestsAsync" && method.GetParameters() is [_, _, _, _, { Name: "isMTP" }]);
        if (withFlag == null) executor.RunTests(sources, context, listener);
        else ((Task)withFlag.Invoke(executor, [sources, context, listener, null, isOnThePlatform])!).GetAwaiter().GetResult();
    }

    void Stop(ITestExecutor executor, Assembly assembly)
    {
        if (GracefulStop is { } stop) stop.SetValue(Services, true);
        else if (!assembly.GetTypes().SelectMany(HooksOf).Any(hook => hook.Contains("Cleanup"))) executor.Cancel();
    }

    /// <summary>
    /// Shortens the list of types that the adapter asks for first, so that no data source of another class runs.
    /// Before 3.7 it asks the assembly itself, and so discovers every class.
    /// </summary>
    void DiscoverOnly(HashSet<string> classes)
    {
        const string ListsTypes = "GetDefinedTypes";
        var services = Services;
        var field = services.GetType().GetFields(Any).FirstOrDefault(part => part.FieldType.GetMethod(ListsTypes) != null);
        if (field == null) return;
        var real = services.GetType().GetProperty("ReflectionOperations")!.GetValue(services);
        field.SetValue(services, StandIn.For(field.FieldType, (method, arguments) =>
        {
            var answer = method.Invoke(real, BindingFlags.DoNotWrapExceptions, null, arguments, null);
            if (method.Name != ListsTypes) return answer;
            field.SetValue(services, real);
            return Array.FindAll((Type[])answer!, type => classes.Contains(type.FullName!));
        }));
    }

    /// <summary>MSTest initialises a class or an assembly within its first test, and cleans up within a last one.</summary>
    static void CreditHooks(Assembly assembly, Recorder recorder)
    {
        static bool IsOfTheAssembly(string hook) =>
            hook is "AssemblyInitializeAttribute" or "AssemblyCleanupAttribute" or "AssemblyFixtureProviderAttribute";
        if (Names(assembly.CustomAttributes).Any(IsOfTheAssembly)) recorder.HooksRanInTests(null);
        foreach (var type in assembly.GetTypes())
        {
            var hooks = HooksOf(type).ToList();
            // Before version 4, a class may be cleaned up only at the end of the assembly.
            var cleansUp = hooks.Contains("ClassCleanupAttribute");
            if (cleansUp || hooks.Contains("ClassInitializeAttribute")) recorder.HooksRanInTests(type.FullName);
            if (cleansUp || hooks.Any(IsOfTheAssembly)) recorder.HooksRanInTests(null);
        }
    }

    /// <summary>The names of the attributes on a type's static methods.</summary>
    static IEnumerable<string> HooksOf(Type type) => Names(
        type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.FlattenHierarchy)
            .SelectMany(method => method.CustomAttributes));

    static IEnumerable<string> Names(IEnumerable<CustomAttributeData> attributes) =>
        attributes.Select(attribute => attribute.AttributeType.Name);

    /// <summary>Some versions add a row's arguments to the name.</summary>
    static string Name(TestCase test) => test.FullyQualifiedName.Split('(')[0].TrimEnd();

    static string ClassOf(string test) => test[..test.LastIndexOf('.')];

    /// <summary>The settings of a run, and its choice of tests: those that both the request and the user's filter choose.</summary>
    sealed class RunContext(RunRequest request, HostOptions options) : IRunContext, IRunSettings, ITestCaseFilterExpression
    {
        readonly HashSet<string>? requested = request.Tests?.ToHashSet();
        readonly TestPredicate isChosen = TestFilter.Parse(options.Filter);

        public string SettingsXml { get; } = new XElement(
            "RunSettings",
            new XElement(
                "RunConfiguration",
                new XElement("DisableParallelization", true),
                new XElement("CollectSourceInformation", false)),
            new XElement(
                "TestRunParameters",
                options.Parameters.Select(pair =>
                    new XElement("Parameter", new XAttribute("name", pair.Key), new XAttribute("value", pair.Value)))))
            .ToString();

        public IRunSettings RunSettings => this;
        public string TestRunDirectory => Path.GetTempPath();
        public string? SolutionDirectory => null;
        public string TestCaseFilterValue => options.Filter;
        public bool KeepAlive => false;
        public bool InIsolation => false;
        public bool IsDataCollectionEnabled => false;
        public bool IsBeingDebugged => false;

        public ISettingsProvider? GetSettings(string? settingsName) => null;

        public ITestCaseFilterExpression GetTestCaseFilter(
            IEnumerable<string>? supportedProperties, Func<string, TestProperty?> propertyProvider) => this;

        public bool MatchTestCase(TestCase testCase, Func<string, object?> propertyValueProvider)
        {
            string[] Values(string property) => propertyValueProvider(property) switch
            {
                null => [],
                string[] values => values,
                var value => [$"{value}"],
            };
            var name = Name(testCase);
            return requested?.Contains(name) != false && !request.Omitted.Contains(name) && isChosen(Values);
        }
    }

    /// <summary>Passes the adapter's events on to the recorder.</summary>
    sealed class Listener(Recorder recorder, Action? onFailure) : IFrameworkHandle
    {
        string latest = "";

        public bool EnableShutdownAfterTestRun { get; set; }

        public void RecordStart(TestCase testCase) => recorder.Start(latest = Name(testCase));

        public void RecordResult(TestResult testResult)
        {
            var (test, outcome) = (testResult.TestCase, testResult.Outcome);
            var hasFailed = outcome is TestOutcome.Failed or TestOutcome.NotFound;
            var failure = hasFailed ? $"{testResult.DisplayName ?? test.DisplayName}: {testResult.ErrorMessage}" : null;
            Report(Name(test), skipped: !hasFailed && outcome != TestOutcome.Passed, failure);
            recorder.End();
        }

        /// <summary>An error fails `dotnet test`, though no test has failed.</summary>
        public void SendMessage(TestMessageLevel testMessageLevel, string message)
        {
            if (testMessageLevel == TestMessageLevel.Error) Report(latest, skipped: false, message);
        }

        public void RecordEnd(TestCase testCase, TestOutcome outcome) { }

        public void RecordAttachments(IList<AttachmentSet> attachmentSets) { }

        public int LaunchProcessWithDebuggerAttached(
            string filePath, string? workingDirectory, string? arguments, IDictionary<string, string?>? environmentVariables) =>
            throw new NotSupportedException();

        void Report(string name, bool skipped, string? failure)
        {
            recorder.Report(name, skipped, failure);
            if (failure != null) onFailure?.Invoke();
        }
    }
}
