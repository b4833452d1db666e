using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.Unicode;
using System.Threading;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Diagnostics;
using Microsoft.CodeAnalysis.Text;

namespace Mutaflow;

/// <summary>
/// One call of the compiler, as MSBuild made it: its arguments, settings and source generators.
/// It serves for as long as only sources and referenced assemblies change, and reads those again when asked.
/// </summary>
sealed class CompilerCall
{
    readonly string[] lines;
    readonly Libraries libraries;
    readonly List<(string Path, string Stamp)> settings;
    readonly Dictionary<string, SyntaxTree> trees = [];
    readonly Lazy<ISourceGenerator[]> generators;

    /// <param name="lines">The compiler's arguments.</param>
    /// <param name="folder">The folder in which the compiler runs.</param>
    /// <param name="libraries">The assemblies that earlier calls have loaded.</param>
    public CompilerCall(string[] lines, string folder, Libraries libraries)
    {
        (this.lines, this.libraries, Folder) = (lines, libraries, folder);
        Arguments = CSharpCommandLineParser.Default.Parse(lines, folder, sdkDirectory: null);
        var analyzers = Arguments.AnalyzerReferences.Select(analyzer => FullPath(analyzer.FilePath)).ToList();
        var read = Arguments.AnalyzerConfigPaths.Concat(Arguments.AdditionalFiles.Select(file => file.Path));
        settings = read.Concat(analyzers).Select(path => (path, Libraries.StampOf(path))).ToList();
        Configs = AnalyzerConfigSet.Create(
            Arguments.AnalyzerConfigPaths.Select(path => AnalyzerConfig.Parse(File.ReadAllText(path), path)).ToList());
        generators = new(() => libraries.GeneratorsIn(analyzers));
    }

    public CSharpCommandLineArguments Arguments { get; }

    public string Folder { get; }

    public AnalyzerConfigSet Configs { get; }

    /// <summary>The generators as the last build left them. They then redo only what an edit has reached.</summary>
    public GeneratorDriver? Driver { get; set; }

    public IEnumerable<string> SourcePaths => Arguments.SourceFiles.Select(file => FullPath(file.Path)).Distinct();

    public StrongNameProvider Keys => new DesktopStrongNameProvider(Arguments.KeyFileSearchPaths);

    public bool IsStillThatOf(string[] arguments) =>
        lines.SequenceEqual(arguments) && settings.All(file => Libraries.StampOf(file.Path) == file.Stamp);

    public string FullPath(string path) => Path.GetFullPath(path, Folder);

    public PortableExecutableReference[] References() =>
        Arguments.MetadataReferences.Select(each => libraries.Reference(FullPath(each.Reference), each.Properties)).ToArray();

    /// <summary>The sources as they are now. Only one that has changed is parsed again.</summary>
    public SyntaxTree[] Trees() => SourcePaths.Select(TreeOf).ToArray();

    /// <summary>As the compiler does, it takes a file that is not UTF-8 to be in the system's code page.</summary>
    public SourceText Read(string path)
    {
        var content = File.ReadAllBytes(path);
        var encoding = Arguments.Encoding ?? (Utf8.IsValid(content) ? new UTF8Encoding(false) : Encoding.GetEncoding(0));
        return SourceText.From(content, content.Length, encoding, Arguments.ChecksumAlgorithm, canBeEmbedded: true);
    }

    public GeneratorDriver NewDriver(CSharpParseOptions parsing) => CSharpGeneratorDriver.Create(
        generators.Value,
        Arguments.AdditionalFiles.Select(file => new AdditionalFile(file.Path)),
        parsing,
        new ConfigProvider(Configs),
        DriverOptions());

    SyntaxTree TreeOf(string path)
    {
        var text = Read(path);
        if (trees.TryGetValue(path, out var known) && known.GetText().GetChecksum().SequenceEqual(text.GetChecksum()))
            return known;
        return trees[path] = CSharpSyntaxTree.ParseText(text, Arguments.ParseOptions, path);
    }

    /// <summary>Generated files are named after a folder. The compiler of SDK 8 has no such option.</summary>
    GeneratorDriverOptions DriverOptions()
    {
        var taking = typeof(GeneratorDriverOptions).GetConstructor(
            [typeof(IncrementalGeneratorOutputKind), typeof(bool), typeof(string)]);
        var folder = Arguments.GeneratedFilesOutputDirectory ?? Arguments.OutputDirectory;
        return (GeneratorDriverOptions?)taking?.Invoke([IncrementalGeneratorOutputKind.None, false, folder]) ?? default;
    }

    /// <summary>A file that source generators may read.</summary>
    sealed class AdditionalFile(string path) : AdditionalText
    {
        public override string Path => path;

        public override SourceText? GetText(CancellationToken cancellationToken)
        {
            if (!File.Exists(path)) return null;
            using var file = File.OpenRead(path);
            return SourceText.From(file, Encoding.UTF8, SourceHashAlgorithm.Sha256);
        }
    }

    /// <summary>Gives source generators the project's properties and .editorconfig settings.</summary>
    sealed class ConfigProvider(AnalyzerConfigSet configs) : AnalyzerConfigOptionsProvider
    {
        public override AnalyzerConfigOptions GlobalOptions { get; } = new ConfigOptions(configs.GlobalConfigOptions);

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
