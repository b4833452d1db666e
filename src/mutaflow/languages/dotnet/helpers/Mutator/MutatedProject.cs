using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Abstractions;
using System.Linq;
using Buildalyzer;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.Extensions.Logging.Abstractions;
using Stryker.Abstractions.Options;
using Stryker.Core.Initialisation;
using Stryker.Core.MutantFilters;
using Stryker.Core.Mutants;
using Stryker.Core.ProjectComponents;
using Stryker.Core.ProjectComponents.Csharp;
using Stryker.Core.ProjectComponents.SourceProjects;
using Stryker.Utilities.Buildalyzer;

namespace Mutaflow;

/// <summary>
/// A project whose files Stryker has listed, mutated and filtered.
/// <para>
/// A file's mutants, and which of them compile, rest on its own text and on what the project declares.
/// So after an edit inside a function only that file is mutated again, and after any other edit all are.
/// </para>
/// </summary>
sealed class MutatedProject
{
    readonly IStrykerOptions options;
    readonly CSharpCompilation empty;
    readonly CsharpMutantOrchestrator orchestrator;
    readonly IMutantFilter filter;
    readonly string helperNamespace;
    readonly SyntaxTree[] treesAtStart;
    readonly Dictionary<string, string> unmutatedTexts;
    GeneratorDriver plainGenerators, mutatedGenerators;

    public MutatedProject(Settings settings, Func<CSharpParseOptions, GeneratorDriver> newDriver)
    {
        (Settings, options) = (settings, settings.ReadOptions());
        var analysis = settings.Analysis();
        var source = SourceOf(analysis);
        var builder = new CsharpProjectComponentsBuilder(source, options, [], NullLogger.Instance, new FileSystem());
        var contents = (ProjectComponent)builder.Build();
        builder.InjectHelpers(contents);
        helperNamespace = source.CodeInjector.HelperNamespace;
        orchestrator = new CsharpMutantOrchestrator(new MutantPlacer(source.CodeInjector), options: options);
        filter = MutantFilterFactory.Create(options, null);
        Files = contents.GetAllFiles().Cast<CsharpFileLeaf>().Select(leaf => new MutatedFile(leaf)).ToList();
        treesAtStart = contents.CompilationSyntaxTrees.ToArray();
        unmutatedTexts = analysis.SourceFiles.Except(Files.Select(file => file.Path)).ToDictionary(path => path, File.ReadAllText);
        plainGenerators = mutatedGenerators = newDriver(analysis.GetParseOptions(options));
        empty = CSharpCompilation.Create(analysis.GetAssemblyName(), options: SignedAsBuilt(analysis.GetCompilationOptions()));
    }

    public Settings Settings { get; }

    /// <summary>In Stryker's order, which numbers the mutants.</summary>
    public List<MutatedFile> Files { get; }

    /// <summary>A hash of all that the project and its references declare.</summary>
    public string Declarations { get; private set; } = "";

    /// <summary>Reads the sources again. It is false if Stryker must list them anew, as when a generated one has changed.</summary>
    public bool TakeEdits() =>
        unmutatedTexts.All(file => File.ReadAllText(file.Key) == file.Value) && Files.All(file => file.TakeEdit());

    /// <summary>Writes the instrumented DLL, and gives the files that had to be mutated for it.</summary>
    public List<MutatedFile> Mutate(PortableExecutableReference[] references, string library)
    {
        var start = empty.WithReferences(references);
        plainGenerators = plainGenerators.RunGeneratorsAndUpdateCompilation(
            start.AddSyntaxTrees(Trees(file => file.Plain)), out var plain, out _);
        var declarations = Mutaflow.Declarations.HashOf(plain, helperNamespace);
        var stale = declarations == Declarations ? Files.FindAll(file => file.IsEdited) : Files;
        Declarations = declarations;
        if (TryToMutate(stale, plain, start, library)) return stale;
        if (stale.Count < Files.Count && TryToMutate(Files, plain, start, library)) return Files;
        throw new InvalidOperationException("The project does not compile with its mutants.");
    }

    /// <summary>Stryker.NET 4.16 has a property for the analysis, and later versions take it in the constructor.</summary>
    static SourceProjectInfo SourceOf(IAnalyzerResult analysis)
    {
        var type = typeof(SourceProjectInfo);
        if (type.GetConstructor([]) == null) return (SourceProjectInfo)Activator.CreateInstance(type, analysis, null)!;
        var source = Activator.CreateInstance<SourceProjectInfo>();
        type.GetProperty(nameof(source.AnalyzerResult))!.SetValue(source, analysis);
        return source;
    }

    bool TryToMutate(List<MutatedFile> stale, Compilation plain, Compilation start, string library)
    {
        foreach (var file in stale) file.Mutate(orchestrator, plain);
        var firstId = 0;
        foreach (var file in Files) firstId = file.NumberFrom(firstId, helperNamespace);
        var rollback = new Rollback(start.AddSyntaxTrees(Trees(file => file.Mutated)), mutatedGenerators, stale);
        if (rollback.Compile(Settings.Arguments.ManifestResources) is not { } content) return false;
        mutatedGenerators = rollback.Generators;
        foreach (var file in stale) file.Settle(rollback.RolledBack, filter, options);
        File.WriteAllBytes(library, content);
        return true;
    }

    IEnumerable<SyntaxTree> Trees(Func<MutatedFile, SyntaxTree> treeOf)
    {
        var byPath = Files.ToDictionary(file => file.Path);
        return treesAtStart.Select(tree => byPath.TryGetValue(tree.FilePath, out var file) ? treeOf(file) : tree);
    }

    /// <summary>The build's arguments say how the DLL is signed, in ways that Stryker does not read too.</summary>
    CSharpCompilationOptions SignedAsBuilt(CSharpCompilationOptions strykers)
    {
        var built = Settings.Arguments.CompilationOptions;
        return strykers.WithCryptoKeyFile(built.CryptoKeyFile).WithCryptoKeyContainer(built.CryptoKeyContainer)
            .WithDelaySign(built.DelaySign).WithPublicSign(built.PublicSign).WithMainTypeName(built.MainTypeName)
            .WithStrongNameProvider(new DesktopStrongNameProvider(Settings.Arguments.KeyFileSearchPaths));
    }
}
