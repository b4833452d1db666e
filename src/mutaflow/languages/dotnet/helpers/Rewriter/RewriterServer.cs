using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json.Nodes;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Mutaflow;

/// <summary>Mono.Cecil as a server. rewriter.py holds the other side.</summary>
static class RewriterServer
{
    static void Main()
    {
        var rpc = new RpcServer(new StreamReader(Console.OpenStandardInput()), Console.OpenStandardOutput());
        while (rpc.Read() is { } call) rpc.Answer(call, Handle(call.Method, call.Params).ToJsonString());
    }

    public static JsonObject Handle(string method, JsonNode request) => method switch
    {
        "switch" => Rewriter.Rewrite(request),
        "probe" => Probe(request),
        "probe like" => ProbeLike(request),
        _ => throw new InvalidDataException($"There is no method \"{method}\"."),
    };

    public static ModuleDefinition Read(string path, IAssemblyResolver resolver, bool withSymbols = false) =>
        ModuleDefinition.ReadModule(path, new ReaderParameters
        {
            AssemblyResolver = resolver,
            ReflectionImporterProvider = new CoreImporter.Provider(),
            InMemory = true,
            SymbolReaderProvider = withSymbols ? new DefaultSymbolReaderProvider(throwIfNoSymbol: false) : null,
            ThrowIfSymbolsAreNotMatching = false,
        });

    public static DefaultAssemblyResolver ResolverFor(JsonNode request)
    {
        var resolver = new DefaultAssemblyResolver();
        foreach (var folder in Texts(request, "folders")) resolver.AddSearchDirectory(folder);
        return resolver;
    }

    /// <summary>Describes the units of an assembly, and writes a copy that records which of them run.</summary>
    static JsonObject Probe(JsonNode request)
    {
        using var resolver = ResolverFor(request);
        using var module = Read(request.Text("assembly"), resolver, withSymbols: true);
        // Stryker's DLL has no symbols, so those of the user's own build say where its code lies.
        using var original = request["original"] is { } path ? Read((string)path!, resolver, withSymbols: true) : null;
        var functions = new Functions(module);
        var places = new Places(original == null ? functions : new Functions(original));
        var project = new Project(Texts(request, "own").ToHashSet(), request.Text("top"), (bool)request.Field("tests"));
        var units = new Units(functions, places, project);
        var description = units.Describe();
        Probes.Insert(functions, request.Text("placeholder"), function => units.Numbers[function.Name]);
        module.Write(request.Text("output"), new WriterParameters { WriteSymbols = module.HasSymbols });
        return description;
    }

    /// <summary>
    /// Makes another build of an assembly record with the numbers of the first.
    /// Their lambdas do not match, so each stands for its method. The first unit stands for any unknown method.
    /// </summary>
    static JsonObject ProbeLike(JsonNode request)
    {
        using var resolver = ResolverFor(request);
        using var module = Read(request.Text("assembly"), resolver);
        var numbers = Texts(request, "units").Select((name, number) => (name, number)).ToDictionary();
        int NumberOf(Function function) => numbers.GetValueOrDefault(function.Outermost.Name);
        Probes.Insert(new Functions(module), request.Text("placeholder"), NumberOf);
        module.Write(request.Text("output"));
        return [];
    }

    static IEnumerable<string> Texts(JsonNode request, string name) =>
        request.Field(name).AsArray().Select(text => (string)text!);
}
