using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Text;
using Stryker.Core.Compiling;

namespace Mutaflow;

/// <summary>
/// Compiles mutated files, and has Stryker take out the mutants that cause errors, round after round.
/// <para>
/// The command line compiles the whole project in each round. Here a round binds only the members that had an error or
/// were changed in the last one, which finds the same errors. The whole is compiled once those are clean.
/// </para>
/// </summary>
/// <param name="written">The project with its mutants, and without generated code.</param>
/// <param name="generators">The source generators, which see the mutants as they do in the command line.</param>
/// <param name="files">The files that were just mutated. No other may have an error.</param>
sealed class Rollback(Compilation written, GeneratorDriver generators, List<MutatedFile> files) : ICompilationContent
{
    const int MostRounds = 50, AggressiveRounds = 3;
    readonly CSharpRollbackProcess process = new();
    List<(SyntaxTree Tree, TextSpan? Span)> suspects = [];
    List<Diagnostic> errors = [];

    public GeneratorDriver Generators { get; private set; } = generators;

    /// <summary>Stryker's ids of the mutants that were taken out.</summary>
    public HashSet<int> RolledBack { get; } = [];

    public IEnumerable<SyntaxTree> SyntaxTrees => files.Select(file => file.Mutated).ToList();

    /// <summary>The DLL, or null if the errors are not the mutants' own.</summary>
    public byte[]? Compile(IEnumerable<ResourceDescription> resources)
    {
        suspects = files.ConvertAll(file => (file.Mutated, (TextSpan?)null));
        for (var round = 1; round <= MostRounds; round++)
        {
            Generators = Generators.RunGeneratorsAndUpdateCompilation(written, out var whole, out var ofGenerators);
            if (ofGenerators.Any(found => IsAnError(found) && found.Location == Location.None)) return null;
            errors = suspects.AsParallel().AsOrdered()
                .SelectMany(suspect => whole.GetSemanticModel(suspect.Tree).GetDiagnostics(suspect.Span))
                .Where(IsAnError).Distinct().ToList();
            if (errors.Count == 0)
            {
                using var library = new MemoryStream();
                using var version = whole.CreateDefaultWin32Resources(versionResource: true, noManifest: false, null, null);
                var result = whole.Emit(library, win32Resources: version, manifestResources: resources);
                if (result.Success) return library.ToArray();
                errors = result.Diagnostics.Where(IsAnError).ToList();
            }
            if (errors.Select(error => error.Location.SourceTree).Except(SyntaxTrees).Any()) return null;
            suspects = [];
            if (process.RollbackMutationsInError(this, [.. errors], ModeOf(round), false) is not { } ids) return null;
            RolledBack.UnionWith(ids);
        }
        return null;
    }

    public void ReplaceSyntaxTree(SyntaxTree original, SyntaxTree updated)
    {
        written = written.ReplaceSyntaxTree(original, updated);
        files.Single(file => file.Mutated == original).Mutated = updated;
        var (before, after) = (MembersOf(original), MembersOf(updated));
        var places = errors.Where(error => error.Location.SourceTree == original).Select(error => error.Location.SourceSpan).ToList();
        if (before.Count != after.Count || !places.All(place => before.Any(member => member.Span.Contains(place))))
        {
            suspects.Add((updated, null));
            return;
        }
        foreach (var (old, now) in before.Zip(after))
        {
            if (!old.IsIncrementallyIdenticalTo(now) || places.Any(old.Span.Contains)) suspects.Add((updated, now.Span));
        }
    }

    /// <summary>The members that hold code. Top-level statements are bound as one, so they count as none.</summary>
    static List<SyntaxNode> MembersOf(SyntaxTree tree)
    {
        static bool HoldsMembers(SyntaxNode node) =>
            node is CompilationUnitSyntax or BaseNamespaceDeclarationSyntax or TypeDeclarationSyntax;
        return tree.GetRoot().DescendantNodes(HoldsMembers)
            .Where(node => node is MemberDeclarationSyntax and not GlobalStatementSyntax && !HoldsMembers(node))
            .ToList();
    }

    static ICSharpRollbackProcess.Mode ModeOf(int round) => round switch
    {
        < MostRounds - AggressiveRounds => ICSharpRollbackProcess.Mode.Normal,
        < MostRounds - 1 => ICSharpRollbackProcess.Mode.Aggressive,
        _ => ICSharpRollbackProcess.Mode.LastChance,
    };

    static bool IsAnError(Diagnostic found) => found.Severity == DiagnosticSeverity.Error;
}
