using System;
using System.Linq;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using static System.Globalization.CultureInfo;

namespace Mutaflow;

/// <summary>Parses C#, and writes its tree as the JSON that `parsed` in syntax/tree.py reads.</summary>
static class Parser
{
    const int Token = -1;

    /// <summary>The preprocessor symbols are parted by semicolons.</summary>
    public static string Parse(string text, string symbols)
    {
        var options = new CSharpParseOptions(LanguageVersion.Preview, DocumentationMode.None)
            .WithPreprocessorSymbols(symbols.Split(';', StringSplitOptions.RemoveEmptyEntries));
        var root = CSharpSyntaxTree.ParseText(text, options).GetRoot();
        var json = new StringBuilder("{\"rows\":[");
        WriteRows(json, root);
        json.Append("],\"trivia\":[");
        WriteTrivia(json, root);
        json.Append("],\"error\":[");
        WriteFirstError(json, root);
        return json.Append("]}").ToString();
    }

    static void WriteRows(StringBuilder json, SyntaxNode root)
    {
        var comma = "";
        foreach (var part in root.DescendantNodesAndTokensAndSelf())
        {
            json.Append(InvariantCulture, $"{comma}[\"{part.Kind()}\",\"\",{part.SpanStart},{part.Span.End},");
            WriteString(json, part.IsToken ? part.AsToken().ValueText : "");
            json.Append(InvariantCulture, $",{(part.IsToken ? Token : part.ChildNodesAndTokens().Count)}]");
            comma = ",";
        }
    }

    static void WriteTrivia(StringBuilder json, SyntaxNode root)
    {
        var comma = "";
        foreach (var trivia in root.DescendantTrivia())
        {
            if (trivia.Kind() is SyntaxKind.WhitespaceTrivia or SyntaxKind.EndOfLineTrivia) continue;
            json.Append(InvariantCulture, $"{comma}[\"{trivia.Kind()}\",{trivia.SpanStart},{trivia.Span.End}]");
            comma = ",";
        }
    }

    static void WriteFirstError(StringBuilder json, SyntaxNode root)
    {
        var error = root.GetDiagnostics().FirstOrDefault(found => found.Severity == DiagnosticSeverity.Error);
        if (error == null) return;
        json.Append(InvariantCulture, $"{error.Location.SourceSpan.Start},");
        WriteString(json, error.GetMessage(InvariantCulture));
    }

    // A literal may hold half a surrogate pair, which System.Text.Json would not pass on.
    static void WriteString(StringBuilder json, string value)
    {
        json.Append('"');
        foreach (var unit in value)
        {
            if (unit is < ' ' or > '~' or '"' or '\\') json.Append(InvariantCulture, $"\\u{(int)unit:x4}");
            else json.Append(unit);
        }
        json.Append('"');
    }
}
