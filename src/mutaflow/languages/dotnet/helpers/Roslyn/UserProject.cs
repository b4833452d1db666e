using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Threading;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Text;

namespace Mutaflow;

/// <summary>Replaces a range of a file's text. The offsets are those of the unedited text.</summary>
sealed record Edit(int Start, int End, string Text);

/// <summary>
/// The user's project as its build compiles it, source generators included, but with no warning as an error.
/// No edit changes it: each is made on a copy.
/// </summary>
sealed class UserProject
{
    readonly string root;
    readonly CSharpCommandLineArguments call;
    readonly Dictionary<string, SyntaxTree> trees;
    readonly Compilation handWritten, withGenerated;
    readonly GeneratorDriver generators;

    /// <param name="arguments">The compiler's arguments.</param>
    /// <param name="folder">The folder in which the compiler runs.</param>
    /// <param name="root">The folder that the names of files are relative to.</param>
    public UserProject(string[] arguments, string folder, string root)
    {
        this.root = root;
        call = CSharpCommandLineParser.Default.Parse(arguments, folder, sdkDirectory: null);
        // Nullable analysis gives only warnings, and would take a good part of the time.
        var parsing = call.ParseOptions.WithDocumentationMode(DocumentationMode.None)
            .WithFeatures(call.ParseOptions.Features.Append(new("run-nullable-analysis", "never")));
        var options = call.CompilationOptions.WithWarningLevel(0).WithConcurrentBuild(false)
            .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
            .WithStrongNameProvider(new DesktopStrongNameProvider([folder]));
        var references = call.MetadataReferences.Select(
            library => MetadataReference.CreateFromFile(Path.Combine(folder, library.Reference), library.Properties));
        var parsed = call.SourceFiles.Select(file => Path.GetFullPath(file.Path, folder)).Distinct()
            .Select(path => CSharpSyntaxTree.ParseText(Read(path), parsing, path))
            .ToList();
        trees = parsed.ToDictionary(NameOf);
        handWritten = CSharpCompilation.Create(call.CompilationName, parsed, references, options);
        generators = Generators(folder, parsing)
            .RunGeneratorsAndUpdateCompilation(handWritten, out withGenerated, out _);
    }

    public static string MessageOf(Diagnostic error) => $"{error.Id}: {error.GetMessage(CultureInfo.InvariantCulture)}";

    public string NameOf(SyntaxTree tree) =>
        Path.GetRelativePath(root, Path.Combine(root, tree.FilePath)).Replace('\\', '/');

    /// <summary>Whether the build compiles this file. It may leave out one that the evaluated project lists.</summary>
    public bool Has(string file) => trees.ContainsKey(file);

    public SourceText TextWith(string file, Edit[] edits) =>
        trees[file].GetText().WithChanges(
            edits.Select(edit => new TextChange(TextSpan.FromBounds(edit.Start, edit.End), edit.Text)));

    /// <summary>The semantic model of an edited file. The source generators do not run again.</summary>
    public SemanticModel ModelWith(string file, Edit[] edits)
    {
        var edited = trees[file].WithChangedText(TextWith(file, edits));
        return withGenerated.ReplaceSyntaxTree(trees[file], edited).GetSemanticModel(edited);
    }

    /// <summary>
    /// Compiles the project with these texts in place of their files.
    /// Some errors, such as a span that lives across an await, are found only in this way.
    /// </summary>
    public IEnumerable<Diagnostic> Emit(Dictionary<string, string> texts, Stream library, bool withResources)
    {
        var edited = handWritten;
        foreach (var (file, text) in texts)
        {
            var tree = trees[file].WithChangedText(SourceText.From(text, Encoding.UTF8));
            edited = edited.ReplaceSyntaxTree(trees[file], tree);
        }
        generators.RunGeneratorsAndUpdateCompilation(edited, out var whole, out _);
        if (!withResources) return whole.Emit(library).Diagnostics;
        return whole.Emit(library, manifestResources: call.ManifestResources, options: call.EmitOptions).Diagnostics;
    }

    CSharpGeneratorDriver Generators(string folder, CSharpParseOptions parsing)
    {
        var libraries = call.AnalyzerReferences.Select(
            analyzer => new AnalyzerFileReference(Path.GetFullPath(analyzer.FilePath, folder), new AnalyzerLoader()));
        var configs = call.AnalyzerConfigPaths.Select(path => AnalyzerConfig.Parse(Read(path), path)).ToList();
        return CSharpGeneratorDriver.Create(
            libraries.SelectMany(library => library.GetGenerators(LanguageNames.CSharp)),
            call.AdditionalFiles.Select(file => new AdditionalFile(file.Path)),
            parsing,
            new ConfigProvider(AnalyzerConfigSet.Create(configs)));
    }

    static SourceText Read(string path) => SourceText.From(File.ReadAllText(path), Encoding.UTF8);

    /// <summary>Loads the assemblies that hold source generators.</summary>
    sealed class AnalyzerLoader : IAnalyzerAssemblyLoader
    {
        public void AddDependencyLocation(string fullPath) { }

        public Assembly LoadFromPath(string fullPath) => Assembly.LoadFrom(fullPath);
    }

    /// <summary>A file that source generators may read.</summary>
    sealed class AdditionalFile(string path) : AdditionalText
    {
        public override string Path => path;

        public override SourceText? GetText(CancellationToken cancellationToken) =>
            File.Exists(path) ? Read(path) : null;
    }

    /// <summary>Gives source generators the project's properties and .editorconfig settings.</summary>
    sealed class ConfigProvider(AnalyzerConfigSet configs) : AnalyzerConfigOptionsProvider
    {
        public override AnalyzerConfigOptions GlobalOptions => new ConfigOptions(configs.GlobalConfigOptions);

        public override AnalyzerConfigOptions GetOptions(SyntaxTree tree) => For(tree.FilePath);

        public override AnalyzerConfigOptions GetOptions(AdditionalText textFile) => For(textFile.Path);

        ConfigOptions For(string path) => new(configs.GetOptionsForSourcePath(path));
    }

    /// <summary>The settings that apply to one file, or to all.</summary>
    sealed class ConfigOptions(AnalyzerConfigOptionsResult found) : AnalyzerConfigOptions
    {
        public override IEnumerable<string> Keys => found.AnalyzerOptions.Keys;

        public override bool TryGetValue(string key, [NotNullWhen(true)] out string? value) =>
            found.AnalyzerOptions.TryGetValue(key, out value);
    }
}
