using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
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

    /// <param name="compiler">How the project is compiled.</param>
    /// <param name="root">The folder that the names of files are relative to.</param>
    public UserProject(CompilerCall compiler, string root)
    {
        (this.root, call) = (root, compiler.Arguments);
        // Nullable analysis gives only warnings, and would take a good part of the time.
        var parsing = call.ParseOptions.WithDocumentationMode(DocumentationMode.None)
            .WithFeatures(call.ParseOptions.Features.Append(new("run-nullable-analysis", "never")));
        var options = call.CompilationOptions.WithWarningLevel(0).WithConcurrentBuild(false)
            .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
            .WithStrongNameProvider(compiler.Keys);
        var parsed = compiler.SourcePaths.Select(path => CSharpSyntaxTree.ParseText(Read(path), parsing, path)).ToList();
        trees = parsed.ToDictionary(NameOf);
        handWritten = CSharpCompilation.Create(call.CompilationName, parsed, compiler.References(), options);
        generators = compiler.NewDriver(parsing).RunGeneratorsAndUpdateCompilation(handWritten, out withGenerated, out _);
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

    static SourceText Read(string path) => SourceText.From(File.ReadAllText(path), Encoding.UTF8);
}
