// Reads "symbols<TAB>base64 text" lines, and answers each with its tree as a line of JSON (see syntax/tree.py).
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

using var input = new StreamReader(Console.OpenStandardInput());
using var output = new StreamWriter(Console.OpenStandardOutput(), bufferSize: 1 << 16);
while (input.ReadLine()?.Split('\t') is [var symbols, var encoded])
{
    var options = new CSharpParseOptions(LanguageVersion.Preview, DocumentationMode.None)
        .WithPreprocessorSymbols(symbols.Split(';', StringSplitOptions.RemoveEmptyEntries));
    var root = CSharpSyntaxTree.ParseText(Encoding.UTF8.GetString(Convert.FromBase64String(encoded)), options).GetRoot();
    output.Write("{\"rows\":[");
    WriteRows(root);
    output.Write("],\"trivia\":[");
    WriteTrivia(root);
    output.Write("],\"error\":");
    WriteError(root);
    output.Write("}\n");
}

void WriteRows(SyntaxNode root)
{
    var comma = "";
    foreach (var each in root.DescendantNodesAndTokensAndSelf())
    {
        output.Write($"{comma}[\"{each.Kind()}\",\"\",{each.SpanStart},{each.Span.End},");
        WriteString(each.IsToken ? each.AsToken().ValueText : "");
        output.Write($",{(each.IsToken ? -1 : each.ChildNodesAndTokens().Count)}]");
        comma = ",";
    }
}

void WriteTrivia(SyntaxNode root)
{
    var comma = "";
    foreach (var each in root.DescendantTrivia())
    {
        if (each.Kind() is SyntaxKind.WhitespaceTrivia or SyntaxKind.EndOfLineTrivia) continue;
        output.Write($"{comma}[\"{each.Kind()}\",{each.SpanStart},{each.Span.End}]");
        comma = ",";
    }
}

void WriteError(SyntaxNode root)
{
    output.Write('[');
    if (root.GetDiagnostics().FirstOrDefault(each => each.Severity == DiagnosticSeverity.Error) is { } error)
    {
        output.Write($"{error.Location.SourceSpan.Start},");
        WriteString(error.GetMessage());
    }
    output.Write(']');
}

// By hand, because a literal may hold half a surrogate pair, which System.Text.Json does not pass on.
void WriteString(string value)
{
    output.Write('"');
    foreach (var unit in value)
    {
        if (unit is < ' ' or > '~' or '"' or '\\') output.Write($"\\u{(int)unit:x4}");
        else output.Write(unit);
    }
    output.Write('"');
}
