using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;

namespace Mutaflow;

/// <summary>The edits that write a mutant into one file.</summary>
sealed record Mutant(string File, Edit[] Edits);

/// <summary>
/// The compiler's errors for a mutant, and the compiled member that holds it.
/// The method is empty if a static initialiser holds it.
/// </summary>
sealed record CheckResult(string[] Errors, string Type = "", string Method = "");

/// <summary>Compiles a project with one mutant written into its source. recovery.py asks it.</summary>
static class Recompiler
{
    /// <summary>Says whether a mutant compiles. It binds only the mutant's member, which takes milliseconds.</summary>
    public static CheckResult Check(UserProject project, Mutant mutant)
    {
        if (!project.Has(mutant.File)) return new CheckResult(["the build leaves this file out"]);
        var model = project.ModelWith(mutant.File, mutant.Edits);
        var place = mutant.Edits.Min(edit => edit.Start);
        var token = model.SyntaxTree.GetRoot().FindToken(place);
        var member = token.Parent?.FirstAncestorOrSelf<MemberDeclarationSyntax>();
        var errors = Errors(model.SyntaxTree.GetDiagnostics());
        if (errors.Length == 0)
            errors = Errors(model.GetDiagnostics(member is GlobalStatementSyntax ? null : member?.Span));
        var symbol = model.GetEnclosingSymbol(place);
        while (symbol is IMethodSymbol { MethodKind: MethodKind.AnonymousFunction or MethodKind.LocalFunction })
            symbol = symbol.ContainingSymbol;
        return new CheckResult(errors, TypeName(symbol?.ContainingType), MethodName(symbol));
    }

    /// <summary>Writes the project's DLL, with this mutant or none, and gives the errors.</summary>
    public static string[] Emit(UserProject project, Mutant? mutant, string output)
    {
        var texts = new Dictionary<string, string>();
        if (mutant != null) texts[mutant.File] = project.TextWith(mutant.File, mutant.Edits).ToString();
        using var library = File.Create(output);
        return Errors(project.Emit(texts, library, withResources: true));
    }

    static string[] Errors(IEnumerable<Diagnostic> diagnostics) =>
        diagnostics.Where(found => found.Severity == DiagnosticSeverity.Error).Select(UserProject.MessageOf).ToArray();

    static string MethodName(ISymbol? symbol) => symbol switch
    {
        IMethodSymbol => symbol.MetadataName,
        IFieldSymbol { IsStatic: false } => ".ctor",
        _ => "",
    };

    /// <summary>The name as Mono.Cecil spells it, for the rewriter.</summary>
    static string TypeName(INamedTypeSymbol? type) => type switch
    {
        null => "",
        { ContainingType: { } outer } => $"{TypeName(outer)}/{type.MetadataName}",
        { ContainingNamespace.IsGlobalNamespace: true } => type.MetadataName,
        _ => $"{type.ContainingNamespace.ToDisplayString()}.{type.MetadataName}",
    };
}
