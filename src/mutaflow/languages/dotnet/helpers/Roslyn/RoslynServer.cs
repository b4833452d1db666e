using System;
using System.Collections.Generic;
using System.IO;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>
/// The SDK's Roslyn as a server. roslyn.py starts it.
/// It parses any text, builds any project, and has Stryker's classes mutate one.
/// Its other methods work on the project that `load` has read.
/// </summary>
sealed class RoslynServer
{
    static readonly JsonSerializerOptions Json = new() { PropertyNamingPolicy = JsonNamingPolicy.CamelCase };
    readonly Libraries libraries = new();
    readonly Dictionary<string, CompilerCall> calls = [];
    readonly Dictionary<string, StrykerContext> strykers = [];
    UserProject? project;

    UserProject Project => project ?? throw new InvalidOperationException("No project is loaded.");

    static void Main()
    {
        var rpc = new RpcServer(new StreamReader(Console.OpenStandardInput()), Console.OpenStandardOutput());
        Console.SetOut(Console.Error); // a source generator may print
        Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);
        var server = new RoslynServer();
        while (rpc.Read() is { } call)
        {
            var result = server.Handle(call.Method, call.Params);
            if (call.Id != null) rpc.Answer(call, result);
        }
    }

    /// <summary>Runs a method, and gives its result as JSON text.</summary>
    public string Handle(string method, JsonNode given) => method switch
    {
        "parse" => Parser.Parse(given.Text("text"), symbols: given.Text("dialect")),
        "build" => Write(Builder.Build(CallOf(given), libraries)),
        "mutate" => Mutate(given).ToJsonString(),
        "load" => Load(given),
        "bind" => Write(Binder.Bind(Project, Read<Question[]>(given.Field("questions")), (int)given.Field("threads"))),
        "errors" => Write(Binder.Errors(Project, Read<Dictionary<string, string>>(given.Field("texts")))),
        "check" => Write(Recompiler.Check(Project, Read<Mutant>(given.Field("mutant")))),
        "emit" => Write(Recompiler.Emit(Project, given["mutant"].Deserialize<Mutant>(Json), given.Text("output"))),
        _ => throw new InvalidDataException($"There is no method \"{method}\"."),
    };

    string Load(JsonNode given)
    {
        project = new UserProject(CallOf(given), given.Text("root"));
        return "null";
    }

    /// <summary>Stryker's classes are no promised interface. Whatever they throw, the command line takes over.</summary>
    JsonObject Mutate(JsonNode given)
    {
        try
        {
            var folder = given.Text("stryker");
            if (!strykers.TryGetValue(folder, out var stryker))
                stryker = strykers[folder] = new StrykerContext(folder, given.Text("mutator"));
            return stryker.Mutate(given, CallOf(given));
        }
        catch (Exception error)
        {
            Console.Error.WriteLine(error);
            return new JsonObject { ["failure"] = error.GetBaseException().Message };
        }
    }

    CompilerCall CallOf(JsonNode given)
    {
        var (file, folder) = (given.Text("arguments"), given.Text("folder"));
        var arguments = File.ReadAllLines(file);
        if (calls.TryGetValue(file, out var known) && known.Folder == folder && known.IsStillThatOf(arguments)) return known;
        return calls[file] = new CompilerCall(arguments, folder, libraries);
    }

    static T Read<T>(JsonNode value) => value.Deserialize<T>(Json)!;

    static string Write<T>(T result) => JsonSerializer.Serialize(result, Json);
}
