using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;

namespace Mutaflow;

/// <summary>Hashes all that the code of one file can see of the rest: everything but comments and the bodies of functions.</summary>
static class Declarations
{
    static readonly ConditionalWeakTable<SyntaxTree, string> OfTrees = [];

    /// <summary>Stryker's own files are left out, since their namespace is a new one at each start.</summary>
    public static string HashOf(Compilation project, string helperNamespace)
    {
        var trees = project.SyntaxTrees.Select(tree => OfTrees.GetValue(tree, _ => HashOf(tree, helperNamespace)));
        return Hash(trees.Concat(project.References.Cast<PortableExecutableReference>().Select(IdOf)));
    }

    static string HashOf(SyntaxTree tree, string helperNamespace)
    {
        var root = tree.GetRoot();
        var tokens = root.DescendantTokens(node => !IsABody(node)).Select(token => token.Text).ToList();
        if (tokens.Contains(helperNamespace)) return "";
        var directives = root.ContainsDirectives ? root.DescendantTrivia().Where(trivia => trivia.IsDirective) : [];
        return Hash(tokens.Concat(directives.Select(directive => directive.ToString())).Prepend(tree.FilePath));
    }

    static bool IsABody(SyntaxNode node) => node is BlockSyntax or ArrowExpressionClauseSyntax or GlobalStatementSyntax;

    static string IdOf(PortableExecutableReference reference)
    {
        using var metadata = reference.GetMetadata();
        var module = metadata as ModuleMetadata ?? ((AssemblyMetadata)metadata).GetModules()[0];
        return $"{module.GetModuleVersionId()} {string.Join(",", reference.Properties.Aliases)}";
    }

    static string Hash(IEnumerable<string> parts) =>
        Convert.ToHexString(SHA256.HashData(Encoding.UTF8.GetBytes(string.Join("\n", parts))));
}
