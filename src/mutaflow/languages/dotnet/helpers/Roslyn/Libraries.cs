using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Diagnostics;

namespace Mutaflow;

/// <summary>
/// The referenced assemblies and source generators that this process has loaded.
/// All projects share them, and each is loaded again only if its file has changed.
/// </summary>
sealed class Libraries
{
    /// <summary>The folder in which this process was started, as the compiler's arguments spell it.</summary>
    static readonly string Workspace = Environment.GetEnvironmentVariable("PWD") ?? Directory.GetCurrentDirectory();
    readonly Dictionary<string, (string Stamp, PortableExecutableReference Reference)> references = [];
    readonly Dictionary<string, (string Stamp, ISourceGenerator[] Generators)> generators = [];

    /// <summary>Whether some source generator did not load, so that a compile may lack its code.</summary>
    public bool LacksAGenerator { get; private set; }

    public static string StampOf(string path) =>
        new FileInfo(path) is { Exists: true } file ? $"{file.Length} {file.LastWriteTimeUtc.Ticks}" : "";

    public PortableExecutableReference Reference(string path, MetadataReferenceProperties properties)
    {
        var stamp = StampOf(path);
        if (!references.TryGetValue(path, out var known) || known.Stamp != stamp)
            known = references[path] = (stamp, MetadataReference.CreateFromFile(path, properties));
        return known.Reference.WithProperties(properties);
    }

    /// <summary>The source generators in a project's analyzers, in their order.</summary>
    public ISourceGenerator[] GeneratorsIn(List<string> analyzers) =>
        analyzers.Distinct().SelectMany(path => GeneratorsIn(path, analyzers)).ToArray();

    ISourceGenerator[] GeneratorsIn(string path, List<string> analyzers)
    {
        // A generator's own libraries are passed as analyzers too. Those that the build makes may change.
        var stamp = string.Join(" ", analyzers.Where(IsRebuilt).Prepend(path).Select(StampOf));
        if (generators.TryGetValue(path, out var known) && known.Stamp == stamp) return known.Generators;
        var library = new AnalyzerFileReference(path, new Loader(path, analyzers));
        library.AnalyzerLoadFailed += (_, _) => LacksAGenerator = true;
        return (generators[path] = (stamp, library.GetGenerators(LanguageNames.CSharp).ToArray())).Generators;
    }

    static bool IsRebuilt(string path) => path.StartsWith(Workspace, StringComparison.Ordinal);

    /// <summary>Loads one generator apart from all others, since two projects may use two versions of it.</summary>
    sealed class Loader : AssemblyLoadContext, IAnalyzerAssemblyLoader
    {
        public Loader(string path, List<string> analyzers) => Resolving += (_, name) =>
        {
            var beside = Path.Combine(Path.GetDirectoryName(path)!, $"{name.Name}.dll");
            var passed = analyzers.Where(other => Path.GetFileName(other) == Path.GetFileName(beside));
            return passed.Prepend(beside).FirstOrDefault(File.Exists) is { } found ? LoadFromPath(found) : null;
        };

        public void AddDependencyLocation(string fullPath) { }

        // On Windows, no build could replace a file that is loaded by its path.
        public Assembly LoadFromPath(string fullPath) =>
            IsRebuilt(fullPath) ? LoadFromStream(new MemoryStream(File.ReadAllBytes(fullPath))) : LoadFromAssemblyPath(fullPath);
    }
}
