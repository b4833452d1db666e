using System;
using System.IO;
using System.Reflection;
using System.Runtime.Loader;
using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace Mutaflow;

/// <summary>
/// Holds the libraries of one installed Stryker.NET, and helpers/Mutator, which calls them.
/// <para>
/// They get this process's Roslyn in place of their own. The SDK's is compiled ahead of time and Stryker's is not,
/// which is most of what its start costs. A member that this Roslyn lacks shows as an exception.
/// </para>
/// </summary>
sealed class StrykerContext : AssemblyLoadContext
{
    static readonly Assembly[] Roslyn = [typeof(Compilation).Assembly, typeof(CSharpCompilation).Assembly];
    readonly string folder;
    readonly Mutating mutate;

    delegate JsonObject Mutating(
        JsonNode request,
        CSharpCommandLineArguments arguments,
        PortableExecutableReference[] references,
        Func<CSharpParseOptions, GeneratorDriver> newDriver);

    /// <param name="folder">The folder of Stryker's libraries.</param>
    /// <param name="mutator">The DLL of helpers/Mutator.</param>
    public StrykerContext(string folder, string mutator)
    {
        this.folder = folder;
        // A major version of Roslyn stands for a version of C#, in which other mutants may compile.
        var strykers = AssemblyName.GetAssemblyName(Path.Combine(folder, "Microsoft.CodeAnalysis.dll")).Version!;
        if (strykers.Major > Roslyn[0].GetName().Version!.Major)
            throw new NotSupportedException($"The SDK's compiler is older than Stryker's, which is {strykers}.");
        var type = LoadFromAssemblyPath(mutator).GetType("Mutaflow.Mutator", throwOnError: true)!;
        mutate = type.GetMethod("Mutate")!.CreateDelegate<Mutating>(Activator.CreateInstance(type));
    }

    public JsonObject Mutate(JsonNode request, CompilerCall call) =>
        mutate(request, call.Arguments, call.References(), call.NewDriver);

    protected override Assembly? Load(AssemblyName assemblyName)
    {
        if (Array.Find(Roslyn, library => library.GetName().Name == assemblyName.Name) is { } shared) return shared;
        // The libraries of .NET itself are shared too, since their types cross over.
        var name = $"{assemblyName.Name}.dll";
        var isDotnets = File.Exists(Path.Combine(Path.GetDirectoryName(typeof(object).Assembly.Location)!, name));
        return !isDotnets && File.Exists(Path.Combine(folder, name)) ? LoadFromAssemblyPath(Path.Combine(folder, name)) : null;
    }
}
