using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Testing.Platform.Capabilities.TestFramework;
using Microsoft.Testing.Platform.CommandLine;
using Microsoft.Testing.Platform.Configurations;
using Microsoft.Testing.Platform.Extensions.Messages;
using Microsoft.Testing.Platform.Extensions.TestFramework;
using Microsoft.Testing.Platform.Logging;
using Microsoft.Testing.Platform.Messages;
using Microsoft.Testing.Platform.OutputDevice;
using Microsoft.Testing.Platform.Requests;
using Microsoft.Testing.Platform.Services;
using Microsoft.Testing.Platform.TestHost;

#pragma warning disable TPEXP // the API with which a host makes requests is marked as experimental

namespace Mutaflow;

/// <summary>
/// What TUnit's engine needs of Microsoft.Testing.Platform.
/// The real one is slow to start, and passes an update on only after the test has gone further.
/// </summary>
/// <param name="tunit">The engine's assemblies.</param>
/// <param name="assembly">The path of the test assembly.</param>
sealed class Platform(SharedFramework tunit, string assembly)
{
    public const string Session = "mutaflow";
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance;

    /// <summary>The last thing that the engine printed. It says why a run failed in which no test did.</summary>
    public string LastError { get; private set; } = "the test session failed";

    /// <summary>Runs all registered tests. It gives false if the session failed, as when one of its hooks did.</summary>
    public bool Run(Action<TestNode> hear) => Ask(session => new RunTestExecutionRequest(session), hear);

    public void Discover(Action<TestNode> hear) => Ask(session => new DiscoverTestExecutionRequest(session), hear);

    bool Ask(Func<TestSessionContext, IRequest> request, Action<TestNode> hear)
    {
        var extension = Activator.CreateInstance(tunit.TypeNamed("TUnit.Engine.Framework.TUnitExtension"));
        var type = tunit.TypeNamed("TUnit.Engine.Framework.TUnitTestFramework");
        var engine = (ITestFramework)Activator.CreateInstance(type, extension, Services(), new TestFrameworkCapabilities())!;
        var bus = new Bus(hear);
        var context = new ExecuteRequestContext(request(OfTheSession<TestSessionContext>()), bus, bus, CancellationToken.None);
        engine.CreateTestSessionAsync(OfTheSession<CreateTestSessionContext>()).GetAwaiter().GetResult();
        engine.ExecuteRequestAsync(context).GetAwaiter().GetResult();
        return engine.CloseTestSessionAsync(OfTheSession<CloseTestSessionContext>()).GetAwaiter().GetResult().IsSuccess;
    }

    /// <summary>The platform's extension methods accept only its own provider.</summary>
    object Services()
    {
        Type[] needed =
        [
            typeof(IClientInfo), typeof(ICommandLineOptions), typeof(IConfiguration), typeof(ILoggerFactory),
            typeof(IOutputDevice),
        ];
        var type = typeof(IClientInfo).Assembly.GetType("Microsoft.Testing.Platform.Services.ServiceProvider", true)!;
        var provider = Activator.CreateInstance(type)!;
        foreach (var service in needed) type.GetMethod("AddService")!.Invoke(provider, [StandIn.For(service, Answer), true]);
        return provider;
    }

    /// <summary>Only the platform is meant to make these. Of their arguments, the engine reads the session's id.</summary>
    static T OfTheSession<T>()
    {
        var constructor = typeof(T).GetConstructors(Any)[0];
        var arguments = constructor.GetParameters()
            .Select(parameter => parameter.ParameterType == typeof(SessionUid) ? new SessionUid(Session) : (object?)null);
        return (T)constructor.Invoke(arguments.ToArray());
    }

    /// <summary>Answers for every service, as a console run with one option would.</summary>
    object? Answer(MethodInfo method, object?[]? arguments)
    {
        switch (method.Name, arguments)
        {
            case ("TryGetOptionArgumentList", ["maximum-parallel-tests", _]):
                arguments[1] = new[] { "1" };
                return true;
            case ("get_Item", ["platformOptions:resultDirectory"]):
                return Path.GetTempPath();
            case ("get_Item", [string key]):
                return Configured(key);
            case ("get_Id", _):
                return "testingplatform-console";
            case ("DisplayAsync", [_, TextOutputDeviceData said, ..]):
                LastError = said.Text;
                break;
        }
        var type = method.ReturnType;
        if (type == typeof(Task)) return Task.CompletedTask;
        if (type == typeof(bool)) return false;
        return type.IsInterface ? StandIn.For(type, Answer) : null;
    }

    /// <summary>A value in testconfig.json. Colons part the steps of its key, whose case does not count.</summary>
    string? Configured(string key)
    {
        var file = Path.ChangeExtension(assembly, ".testconfig.json");
        if (!File.Exists(file)) return null;
        var node = JsonNode.Parse(File.ReadAllText(file));
        foreach (var step in key.Split(':'))
        {
            node = node is JsonArray list && int.TryParse(step, out var index)
                ? list.ElementAtOrDefault(index)
                : (node as JsonObject)?.FirstOrDefault(pair => pair.Key.Equals(step, StringComparison.OrdinalIgnoreCase)).Value;
        }
        return node?.GetValueKind() is JsonValueKind.True or JsonValueKind.False ? $"{(bool)node!}" : node?.ToString();
    }

    /// <summary>Hands each update over before the engine goes on.</summary>
    sealed class Bus(Action<TestNode> hear) : IMessageBus, IExecuteRequestCompletionNotifier
    {
        public Task PublishAsync(IDataProducer dataProducer, IData data)
        {
            lock (hear)
            {
                if (data is TestNodeUpdateMessage update) hear(update.TestNode);
            }
            return Task.CompletedTask;
        }

        public void Complete() { }
    }
}
