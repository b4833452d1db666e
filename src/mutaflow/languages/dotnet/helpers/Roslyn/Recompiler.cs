// Compiles a project with one mutant written into its source. It answers each line of JSON with one (see recovery.py).
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Text;

var json = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.CamelCase };
using var input = new StreamReader(Console.OpenStandardInput());
using var output = new StreamWriter(Console.OpenStandardOutput());
Console.SetOut(Console.Error); // a source generator may print
var project = new Project(File.ReadAllLines(args[0]), folder: args[1], root: args[2]);
while (input.ReadLine() is { } line)
{
    var request = JsonSerializer.Deserialize<Request>(line, json);
    output.WriteLine(JsonSerializer.Serialize(request.Output is null ? Check(request) : Emit(request), json));
    output.Flush();
}

// Binds only the mutant's member, which takes milliseconds.
Answer Check(Request request)
{
    if (!project.Has(request.File)) return new Answer(["the build leaves this file out"]);
    var model = project.Edited(request.File, request.Changes);
    var place = request.Edits.Min(edit => edit.Start);
    var member = model.SyntaxTree.GetRoot().FindToken(place).Parent.FirstAncestorOrSelf<MemberDeclarationSyntax>();
    var errors = Errors(model.SyntaxTree.GetDiagnostics());
    if (errors.Length == 0) errors = Errors(model.GetDiagnostics(member is GlobalStatementSyntax ? null : member?.Span));
    var symbol = model.GetEnclosingSymbol(place);
    while (symbol is IMethodSymbol { MethodKind: MethodKind.AnonymousFunction or MethodKind.LocalFunction }) symbol = symbol.ContainingSymbol;
    var method = symbol is IMethodSymbol ? symbol.MetadataName : symbol is IFieldSymbol { IsStatic: false } ? ".ctor" : "";
    return new Answer(errors, NameOf(symbol?.ContainingType), method);
}

Answer Emit(Request request)
{
    var texts = new Dictionary<string, string>();
    if (request.File is not null) texts[request.File] = project.TextOf(request.File).WithChanges(request.Changes).ToString();
    using var library = File.Create(request.Output);
    return new Answer(Errors(project.Emitted(texts, library)));
}

static string[] Errors(IEnumerable<Diagnostic> diagnostics) => diagnostics
    .Where(diagnostic => diagnostic.Severity == DiagnosticSeverity.Error)
    .Select(diagnostic => $"{diagnostic.Id}: {diagnostic.GetMessage()}").ToArray();

// As Mono.Cecil spells it.
static string NameOf(INamedTypeSymbol type) => type switch
{
    null => "",
    { ContainingType: { } outer } => $"{NameOf(outer)}/{type.MetadataName}",
    { ContainingNamespace.IsGlobalNamespace: true } => type.MetadataName,
    _ => $"{type.ContainingNamespace.ToDisplayString()}.{type.MetadataName}",
};

record Edit(int Start, int End, string Text);

record Request(string File, Edit[] Edits, string Output)
{
    public IEnumerable<TextChange> Changes => Edits.Select(edit => new TextChange(TextSpan.FromBounds(edit.Start, edit.End), edit.Text));
}

record Answer(string[] Errors, string Type = "", string Method = "");
