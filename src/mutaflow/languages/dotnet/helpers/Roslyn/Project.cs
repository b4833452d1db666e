// A project as its build compiles it, source generators included, but with no warning as an error.
using System.Reflection;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Text;

class Project
{
    readonly string root;
    readonly CSharpCommandLineArguments call;
    readonly Dictionary<string, SyntaxTree> trees;
    readonly Compilation written, whole;
    readonly GeneratorDriver generators;

    public Project(string[] arguments, string folder, string root)
    {
        this.root = root;
        call = CSharpCommandLineParser.Default.Parse(arguments, folder, sdkDirectory: null);
        // Nullable analysis gives only warnings, and would take a good part of the time.
        var parsing = call.ParseOptions.WithDocumentationMode(DocumentationMode.None)
            .WithFeatures(call.ParseOptions.Features.Append(new("run-nullable-analysis", "never")));
        var options = call.CompilationOptions.WithWarningLevel(0).WithConcurrentBuild(false)
            .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
            .WithStrongNameProvider(new DesktopStrongNameProvider([folder]));
        var references = call.MetadataReferences
            .Select(each => MetadataReference.CreateFromFile(Path.Combine(folder, each.Reference), each.Properties));
        var parsed = call.SourceFiles.Select(each => Path.GetFullPath(each.Path, folder)).Distinct()
            .Select(path => CSharpSyntaxTree.ParseText(Read(path), parsing, path)).ToList();
        trees = parsed.ToDictionary(NameOf);
        written = CSharpCompilation.Create(call.CompilationName, parsed, references, options);
        var analyzers = call.AnalyzerReferences.Select(each => new AnalyzerFileReference(Path.GetFullPath(each.FilePath, folder), new Loader()));
        generators = CSharpGeneratorDriver.Create(
                analyzers.SelectMany(each => each.GetGenerators(LanguageNames.CSharp)),
                call.AdditionalFiles.Select(each => new Additional(each.Path)),
                parsing,
                new Settings(AnalyzerConfigSet.Create(call.AnalyzerConfigPaths.Select(path => AnalyzerConfig.Parse(Read(path), path)).ToList())))
            .RunGeneratorsAndUpdateCompilation(written, out whole, out _);
    }

    public string NameOf(SyntaxTree tree) => Path.GetRelativePath(root, Path.Combine(root, tree.FilePath)).Replace('\\', '/');

    // A build may leave out a file that the evaluated project lists.
    public bool Has(string file) => trees.ContainsKey(file);

    public SourceText TextOf(string file) => trees[file].GetText();

    public SemanticModel Edited(string file, IEnumerable<TextChange> changes)
    {
        var edited = trees[file].WithChangedText(trees[file].GetText().WithChanges(changes));
        return whole.ReplaceSyntaxTree(trees[file], edited).GetSemanticModel(edited);
    }

    // Some errors, such as a span that lives across an await, are found only while code is generated.
    public IEnumerable<Diagnostic> Emitted(Dictionary<string, string> texts, Stream library = null)
    {
        var edited = texts.Aggregate(written, (project, each) =>
            project.ReplaceSyntaxTree(trees[each.Key], trees[each.Key].WithChangedText(SourceText.From(each.Value, Encoding.UTF8))));
        generators.RunGeneratorsAndUpdateCompilation(edited, out var generated, out _);
        if (library is null) return generated.Emit(new MemoryStream()).Diagnostics;
        return generated.Emit(library, manifestResources: call.ManifestResources, options: call.EmitOptions).Diagnostics;
    }

    static SourceText Read(string path) => SourceText.From(File.ReadAllText(path), Encoding.UTF8);

    class Loader : IAnalyzerAssemblyLoader
    {
        public void AddDependencyLocation(string path) { }

        public Assembly LoadFromPath(string path) => Assembly.LoadFrom(path);
    }

    class Additional(string path) : AdditionalText
    {
        public override string Path => path;

        public override SourceText GetText(CancellationToken token) => File.Exists(path) ? Read(path) : null;
    }

    class Settings(AnalyzerConfigSet configs) : AnalyzerConfigOptionsProvider
    {
        public override AnalyzerConfigOptions GlobalOptions => new Options(configs.GlobalConfigOptions);

        public override AnalyzerConfigOptions GetOptions(SyntaxTree tree) => new Options(configs.GetOptionsForSourcePath(tree.FilePath));

        public override AnalyzerConfigOptions GetOptions(AdditionalText file) => new Options(configs.GetOptionsForSourcePath(file.Path));
    }

    class Options(AnalyzerConfigOptionsResult found) : AnalyzerConfigOptions
    {
        public override IEnumerable<string> Keys => found.AnalyzerOptions.Keys;

        public override bool TryGetValue(string key, out string value) => found.AnalyzerOptions.TryGetValue(key, out value);
    }
}
