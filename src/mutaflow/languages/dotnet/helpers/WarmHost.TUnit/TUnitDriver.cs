using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Microsoft.Testing.Platform.Extensions.Messages;
using TUnit.Core;
using TUnit.Core.Interfaces;

namespace Mutaflow;

/// <summary>
/// Runs TUnit tests through its engine. The code that TUnit generates registers each class's tests as the assembly loads.
/// A run replaces that register with the tests that it wants, so no other class's code runs.
/// </summary>
sealed class TUnitDriver : IDriver
{
    readonly SharedFramework shared = new("TUnit.Assertions", "TUnit.Core", "TUnit.Engine");
    Assembly? loaded;
    Dictionary<Type, ITestEntrySource> registered = [];

    public IReadOnlySet<string> SharedAssemblies => shared.Names;

    static void Main() => WarmHost.Serve(new TUnitDriver());

    public void Run(Assembly assembly, RunRequest request, HostOptions options, Recorder recorder) =>
        shared.Run(assembly, () =>
        {
            TestProgram.Enter(assembly, request);
            if (loaded != assembly) (loaded, registered) = (assembly, Registered(assembly));
            var platform = new Platform(shared, options.Assembly);
            var chosen = Chosen(request, TestFilter.Parse(options.Filter));
            var turns = new OneAtATimeAttribute();
            Register(WithDependencies(chosen), turns);
            var listener = new Listener(recorder, request.TakesCoverage ? null : turns.SkipTheRest);
            if (!platform.Run(listener.Hear)) recorder.Report(listener.Latest, skipped: false, platform.LastError);
            if (!request.TakesCoverage) return;
            CreditHooks(chosen, recorder);
            if (request.Tests == null && options.Filter != "") RequireTheSameChoice(platform, chosen, request, options);
        });

    static Dictionary<Type, ITestEntrySource> Registered(Assembly assembly)
    {
        RuntimeHelpers.RunModuleConstructor(assembly.ManifestModule.ModuleHandle);
        if (!SourceRegistrar.IsEnabled || assembly.IsDefined(typeof(ReflectionModeAttribute)))
            throw new UnsupportedException("TUnit looks for the tests by reflection, and would find those of earlier runs");
        if (!Sources.DynamicTestSources.IsEmpty)
            throw new UnsupportedException("a DynamicTestBuilder makes tests that cannot be chosen by name");
        return new(Sources.TestEntries);
    }

    // The choice of tests

    List<TestMetadata> Chosen(RunRequest request, TestPredicate isChosen)
    {
        var requested = request.Tests?.ToHashSet();
        var classes = requested?.Select(name => name[..name.LastIndexOf('.')]).ToHashSet();
        return TestsOf(type => classes?.Contains(ClassName(type)) != false)
            .Where(test => requested?.Contains(Name(test)) != false && !request.Omitted.Contains(Name(test)))
            .Where(test => isChosen(property => Values(Name(test), TraitsOf(test), property)))
            .ToList();
    }

    IEnumerable<TestMetadata> TestsOf(Func<Type, bool> isWanted) =>
        from source in registered.Values
        where isWanted(source.ClassType)
        orderby ClassName(source.ClassType), source.ClassType.FullName
        from index in Enumerable.Range(0, source.Count)
        from test in source.Materialize(index, Platform.Session)
        select test;

    List<TestMetadata> WithDependencies(List<TestMetadata> chosen)
    {
        var (tests, names) = (chosen.ToList(), chosen.Select(Name).ToHashSet());
        for (var next = 0; next < tests.Count; next++)
        {
            var test = tests[next];
            foreach (var dependency in test.Dependencies)
            {
                var candidates = TestsOf(type => dependency.ClassType != null || ClassName(type) == ClassName(test.TestClassType));
                var needed = candidates.Where(other => !names.Contains(Name(other)) && dependency.Matches(other, test)).ToList();
                tests.AddRange(needed);
                names.UnionWith(needed.Select(Name));
            }
        }
        return tests;
    }

    static void Register(List<TestMetadata> tests, Attribute added)
    {
        var cache = Hidden<FieldInfo>("_cachedAttributes");
        foreach (var test in tests) cache.SetValue(test, AttributesOf(test).Append(added).ToArray());
        Sources.TestEntries.Clear();
        Sources.TestEntries[typeof(ChosenTests)] = new ChosenTests(tests);
    }

    static Attribute[] AttributesOf(TestMetadata test) =>
        (Attribute[])Hidden<MethodInfo>("GetOrCreateAttributes").Invoke(test, null)!;

    static T Hidden<T>(string name) =>
        typeof(TestMetadata).GetMember(name, BindingFlags.NonPublic | BindingFlags.Instance).OfType<T>().FirstOrDefault()
        ?? throw new UnsupportedException($"this version of TUnit has no {name}");

    /// <summary>The filter has seen only attributes. A row or an event receiver may give a test further traits.</summary>
    void RequireTheSameChoice(Platform platform, List<TestMetadata> chosen, RunRequest request, HostOptions options)
    {
        var (isChosen, names) = (TestFilter.Parse(options.Filter), chosen.Select(Name).ToHashSet());
        Register(TestsOf(_ => true).ToList(), new OneAtATimeAttribute());
        string? differing = null;
        platform.Discover(node =>
        {
            var traits = node.Properties.OfType<TestMetadataProperty>()
                .Select(trait => trait.Value == "" ? ("Category", trait.Key) : (trait.Key, trait.Value));
            if (Name(node) is not { } name || request.Omitted.Contains(name)) return;
            if (isChosen(property => Values(name, traits, property)) != names.Contains(name)) differing ??= name;
        });
        if (differing != null)
            throw new UnsupportedException($"the test-case-filter depends on a trait that no attribute of {differing} shows");
    }

    static IEnumerable<(string, string)> TraitsOf(TestMetadata test)
    {
        foreach (var attribute in AttributesOf(test))
        {
            if (attribute is CategoryAttribute category) yield return ("Category", category.Category);
            if (attribute is PropertyAttribute property) yield return (property.Name, property.Value);
        }
    }

    /// <summary>The values that a test has for a property of the user's filter.</summary>
    static string[] Values(string name, IEnumerable<(string Key, string Value)> traits, string property)
    {
        string[] Of(string key) =>
            traits.Where(trait => trait.Key.Equals(key, StringComparison.OrdinalIgnoreCase)).Select(trait => trait.Value).ToArray();
        return property.ToLowerInvariant() switch
        {
            "fullyqualifiedname" => [name],
            "classname" => [name[..name.LastIndexOf('.')]],
            "name" => [name[(name.LastIndexOf('.') + 1)..]],
            "testcategory" => Of("Category"),
            _ => Of(property),
        };
    }

    /// <summary>TUnit runs hooks within the first and the last test. It initialises and disposes shared data there too.</summary>
    static void CreditHooks(List<TestMetadata> tests, Recorder recorder)
    {
        ICollection[] ofTheAssembly =
        [
            Sources.BeforeAssemblyHooks, Sources.AfterAssemblyHooks, Sources.BeforeEveryAssemblyHooks,
            Sources.AfterEveryAssemblyHooks, Sources.BeforeTestSessionHooks,
        ];
        if (ofTheAssembly.Any(hooks => hooks.Count > 0)) recorder.HooksRanInTests(null);
        var owners = Sources.BeforeClassHooks.Keys.Concat(Sources.AfterClassHooks.Keys).Select(ClassName).ToHashSet();
        bool HasHooks(Type? type) => type != null && (owners.Contains(ClassName(type)) || HasHooks(type.BaseType));
        var allHaveHooks = !(Sources.BeforeEveryClassHooks.IsEmpty && Sources.AfterEveryClassHooks.IsEmpty);
        var classes = tests
            .Where(test => allHaveHooks || HasHooks(test.TestClassType) || SharesData(test))
            .Select(test => ClassName(test.TestClassType));
        foreach (var name in classes.Distinct()) recorder.HooksRanInTests(name);
    }

    static bool SharesData(TestMetadata test) =>
        test.ClassDataSources.Length + test.PropertyDataSources.Length + test.PropertyInjections.Length > 0;

    static string ClassName(Type type) => (type.IsGenericType ? type.GetGenericTypeDefinition() : type).FullName!;

    static string Name(TestMetadata test) => $"{ClassName(test.TestClassType)}.{test.TestMethodName}";

    /// <summary>The name of a node's test. The arguments of its class are left out.</summary>
    static string? Name(TestNode node) => node.Properties.SingleOrDefault<TestMethodIdentifierProperty>() is { } method
        ? $"{method.Namespace}.{method.TypeName.Split('(')[0]}.{method.MethodName}".TrimStart('.')
        : null;

    /// <summary>Stands in TUnit's register for the tests of all classes, and so keeps their order.</summary>
    sealed class ChosenTests(List<TestMetadata> tests) : ITestEntrySource
    {
        public int Count => tests.Count;
        public Type ClassType => typeof(ChosenTests);
        public string ClassName => "";

        public IReadOnlyList<TestMetadata> Materialize(int index, string testSessionId) => [tests[index]];

        public TestEntryFilterData GetFilterData(int index) => new()
        {
            MethodName = tests[index].TestMethodName,
            ClassName = ClassName,
            Categories = [],
            Properties = [],
            DependsOn = [],
            HasDataSource = false,
            RepeatCount = 0,
        };
    }

    /// <summary>Every test gets it. TUnit's own limit would let tests with a NotInParallel key run beside the others.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    sealed class OneAtATimeAttribute : Attribute, ITestRegisteredEventReceiver, IParallelLimit
    {
        readonly ConcurrentBag<TestRegisteredContext> tests = [];

        public int Limit => 1;

        /// <summary>It comes last, and so replaces a limiter of the user's.</summary>
        public int Order => int.MaxValue;

        public ValueTask OnTestRegistered(TestRegisteredContext context)
        {
            context.SetParallelLimiter(this);
            tests.Add(context);
            return default;
        }

        /// <summary>Ends the run early. Unlike a cancelled run, it waits for the hooks that clean up.</summary>
        public void SkipTheRest()
        {
            while (tests.TryTake(out var test)) test.SetSkipped("an earlier test failed");
        }
    }

    /// <summary>Passes TUnit's updates on to the recorder.</summary>
    sealed class Listener(Recorder recorder, Action? onFailure)
    {
        public string Latest { get; private set; } = "";

        public void Hear(TestNode node)
        {
            if (onFailure != null && recorder.Failed) return;
            var (name, state) = (Name(node) ?? Latest, node.Properties.SingleOrDefault<TestNodeStateProperty>());
            if (state is null or DiscoveredTestNodeStateProperty) return;
            if (state is InProgressTestNodeStateProperty)
            {
                recorder.Start(Latest = name);
                return;
            }
            var isSkipped = state is SkippedTestNodeStateProperty;
            var hasFailed = !isSkipped && state is not PassedTestNodeStateProperty;
            recorder.Report(name, isSkipped, hasFailed ? $"{node.DisplayName}: {state.Explanation}" : null);
            if (name == Latest) recorder.End();
            if (hasFailed) onFailure?.Invoke();
        }
    }
}
