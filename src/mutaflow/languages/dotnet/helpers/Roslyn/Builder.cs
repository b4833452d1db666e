using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;

namespace Mutaflow;

/// <summary>
/// The errors of a compile, as the compiler prints them. It is not sure if the SDK's compiler might say otherwise.
/// Files were written only if it is sure and has no errors.
/// </summary>
sealed record BuildResult(string[] Errors, bool IsSure = true);

/// <summary>Does what the SDK's compiler does with the same arguments, and writes the same bytes. rebuild.py asks it.</summary>
static class Builder
{
    public static BuildResult Build(CompilerCall call, Libraries libraries)
    {
        var arguments = call.Arguments;
        var written = CSharpCompilation.Create(arguments.CompilationName, call.Trees(), call.References(), Options(call));
        call.Driver = (call.Driver ?? call.NewDriver(arguments.ParseOptions))
            .RunGeneratorsAndUpdateCompilation(written, out var whole, out var ofGenerators);
        var outputs = new Dictionary<string, MemoryStream>();
        var errors = Emit(call, whole, outputs).Diagnostics.Where(IsAnError).ToList();
        // An analyzer, which does not run here, may suppress a warning that counts as an error.
        var isSure = !libraries.LacksAGenerator && !arguments.Errors.Concat(ofGenerators).Any(IsAnError)
            && call.Driver.GetRunResult().Results.All(generator => generator.Exception == null)
            && (errors.Count == 0 || errors.Any(IsAlwaysAnError));
        if (isSure && errors.Count == 0)
        {
            foreach (var (path, content) in outputs) WriteIfOther(path, content.ToArray());
        }
        return new BuildResult(errors.Where(IsAlwaysAnError).Select(Printed).ToArray(), isSure);
    }

    static CSharpCompilationOptions Options(CompilerCall call) => call.Arguments.CompilationOptions
        .WithAssemblyIdentityComparer(DesktopAssemblyIdentityComparer.Default)
        .WithStrongNameProvider(call.Keys)
        .WithXmlReferenceResolver(new XmlFileResolver(call.Folder))
        .WithSourceReferenceResolver(new SourceFileResolver([], call.Folder, call.Arguments.PathMap))
        .WithSyntaxTreeOptionsProvider(new Severities(call.Configs));

    static EmitResult Emit(CompilerCall call, Compilation whole, Dictionary<string, MemoryStream> outputs)
    {
        MemoryStream? Output(string? path) => path == null ? null : outputs[path] = new MemoryStream();
        var arguments = call.Arguments;
        var name = arguments.OutputFileName!;
        var symbols = arguments.GetPdbFilePath(name);
        var options = arguments.EmitOptions.WithOutputNameOverride(name).WithPdbFilePath(Mapped(symbols, arguments));
        using var sourceLink = Opened(call, arguments.SourceLink);
        using var win32 = Win32Resources(call, whole);
        return whole.Emit(
            Output(arguments.GetOutputFilePath(name))!,
            Output(arguments.EmitPdbFile ? symbols : null),
            Output(arguments.DocumentationPath),
            win32,
            arguments.ManifestResources,
            options,
            debugEntryPoint: null,
            sourceLink,
            arguments.EmitPdb ? Embedded(call, whole) : null,
            Output(arguments.OutputRefFilePath));
    }

    /// <summary>The sources that go into the symbols: those that the arguments name, and all generated ones.</summary>
    static List<EmbeddedText> Embedded(CompilerCall call, Compilation whole)
    {
        var named = call.Arguments.EmbeddedFiles.Select(file => call.FullPath(file.Path)).Distinct().Where(File.Exists);
        var generated = whole.SyntaxTrees.Skip(call.SourcePaths.Count());
        return named.Select(path => EmbeddedText.FromSource(path, call.Read(path)))
            .Concat(generated.Select(tree => EmbeddedText.FromSource(tree.FilePath, tree.GetText())))
            .ToList();
    }

    static Stream Win32Resources(CompilerCall call, Compilation whole)
    {
        var arguments = call.Arguments;
        using var manifest = Opened(call, arguments.Win32Manifest);
        using var icon = Opened(call, arguments.Win32Icon);
        return Opened(call, arguments.Win32ResourceFile)
            ?? whole.CreateDefaultWin32Resources(versionResource: true, arguments.NoWin32Manifest, manifest, icon);
    }

    static FileStream? Opened(CompilerCall call, string? path) => path == null ? null : File.OpenRead(call.FullPath(path));

    static string Mapped(string path, CommandLineArguments arguments) =>
        new SourceFileResolver([], null, arguments.PathMap).NormalizePath(path, null) ?? path;

    /// <summary>A file that keeps its time shows that nothing which reads it need be compiled.</summary>
    static void WriteIfOther(string path, byte[] content)
    {
        if (!File.Exists(path) || !File.ReadAllBytes(path).AsSpan().SequenceEqual(content)) File.WriteAllBytes(path, content);
    }

    static bool IsAnError(Diagnostic found) => found is { Severity: DiagnosticSeverity.Error, IsSuppressed: false };

    static bool IsAlwaysAnError(Diagnostic found) => found.DefaultSeverity == DiagnosticSeverity.Error;

    static string Printed(Diagnostic error) => CSharpDiagnosticFormatter.Instance.Format(error, CultureInfo.InvariantCulture);

    /// <summary>What .editorconfig files say of warnings, and of which files are generated.</summary>
    sealed class Severities(AnalyzerConfigSet configs) : SyntaxTreeOptionsProvider
    {
        public override GeneratedKind IsGenerated(SyntaxTree tree, CancellationToken cancellationToken)
        {
            For(tree).AnalyzerOptions.TryGetValue("generated_code", out var value);
            if (!bool.TryParse(value, out var isGenerated)) return GeneratedKind.Unknown;
            return isGenerated ? GeneratedKind.MarkedGenerated : GeneratedKind.NotGenerated;
        }

        public override bool TryGetDiagnosticValue(
            SyntaxTree tree, string diagnosticId, CancellationToken cancellationToken, out ReportDiagnostic severity) =>
            For(tree).TreeOptions.TryGetValue(diagnosticId, out severity);

        public override bool TryGetGlobalDiagnosticValue(
            string diagnosticId, CancellationToken cancellationToken, out ReportDiagnostic severity) =>
            configs.GlobalConfigOptions.TreeOptions.TryGetValue(diagnosticId, out severity);

        AnalyzerConfigOptionsResult For(SyntaxTree tree) => configs.GetOptionsForSourcePath(tree.FilePath);
    }
}
