using System;
using System.Collections.Generic;
using System.IO;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>
/// The SDK's Roslyn as a server. roslyn.py starts it.
/// It parses any text. Its other methods work on the user's project, which `load` must have read.
/// </summary>
sealed class RoslynServer
{
    static readonly JsonSerializerOptions Json = new() { PropertyNamingPolicy = JsonNamingPolicy.CamelCase };
    UserProject? project;

    UserProject Project => project ?? throw new InvalidOperationException("No project is loaded.");

    static void Main()
    {
        var rpc = new RpcServer(new StreamReader(Console.OpenStandardInput()), Console.OpenStandardOutput());
        Console.SetOut(Console.Error); // a source generator may print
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
        "load" => Load(given),
        "bind" => Write(Binder.Bind(Project, Read<Question[]>(given.Field("questions")), (int)given.Field("threads"))),
        "errors" => Write(Binder.Errors(Project, Read<Dictionary<string, string>>(given.Field("texts")))),
        "check" => Write(Recompiler.Check(Project, Read<Mutant>(given.Field("mutant")))),
        "emit" => Write(Recompiler.Emit(Project, given["mutant"].Deserialize<Mutant>(Json), given.Text("output"))),
        _ => throw new InvalidDataException($"There is no method \"{method}\"."),
    };

    string Load(JsonNode given)
    {
        project = new UserProject(File.ReadAllLines(given.Text("arguments")), given.Text("folder"), given.Text("root"));
        return "null";
    }

    static T Read<T>(JsonNode value) => value.Deserialize<T>(Json)!;

    static string Write<T>(T result) => JsonSerializer.Serialize(result, Json);
}
