// Loads a project from its compiler's arguments, and answers each line of JSON with one (see binder.py).
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Text;

var json = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.CamelCase };
using var input = new StreamReader(Console.OpenStandardInput());
using var output = new StreamWriter(Console.OpenStandardOutput());
Console.SetOut(Console.Error); // a source generator may print
object[] none = [];
var project = new Project(File.ReadAllLines(args[0]), folder: args[1], root: args[2]);
while (input.ReadLine() is { } line)
{
    var request = JsonSerializer.Deserialize<Request>(line, json);
    object[] answers = request.Texts is null
        ? request.Questions.AsParallel().AsOrdered().WithDegreeOfParallelism(int.Parse(args[3])).Select(Answer).ToArray()
        : Errors(project.Emitted(request.Texts));
    output.WriteLine(JsonSerializer.Serialize(answers, json));
    output.Flush();
}

object Answer(Question question)
{
    if (!project.Has(question.File)) return new { Errors = none, Rows = none, Kinds = none, Tokens = none };
    var model = project.Edited(question.File, question.Edits.Select(each => new TextChange(each.Span.Bounds, each.Text)));
    var (root, probe) = (model.SyntaxTree.GetRoot(), question.Probe.Bounds);
    var within = root.DescendantNodes(probe).Where(node => probe.Contains(node.Span));
    var around = root.FindToken(probe.Start).Parent.AncestorsAndSelf().Where(node => node.Span.Contains(probe)).Reverse();
    var tokens = root.DescendantTokens(probe).Where(token => token.Span.Length > 0 && probe.Contains(token.Span));
    return new
    {
        Errors = Errors(model.GetDiagnostics(question.Member.Bounds).Concat(model.SyntaxTree.GetDiagnostics())),
        Rows = (question.Inwards ? within : around)
            .Select(node => new object[] { node.Kind().ToString(), node.SpanStart, node.Span.End, Facts.Of(model, node) })
            .ToArray(),
        Kinds = within.Select(node => node.Kind().ToString()).Distinct().ToArray(),
        Tokens = (question.Inwards ? [] : tokens)
            .Select(token => new object[] { token.Kind().ToString(), token.SpanStart, token.Span.End, Facts.Escaped(token.ValueText) })
            .ToArray(),
    };
}

object[] Errors(IEnumerable<Diagnostic> diagnostics) => diagnostics
    .Where(each => each.Severity == DiagnosticSeverity.Error && each.Location.IsInSource)
    .Select(each => new object[] { project.NameOf(each.Location.SourceTree), each.Location.SourceSpan.Start, $"{each.Id}: {each.GetMessage()}" })
    .ToArray();

record Span(int Start, int End)
{
    public TextSpan Bounds => TextSpan.FromBounds(Start, End);
}

record Edit(Span Span, string Text);

record Question(string File, Edit[] Edits, Span Member, Span Probe, bool Inwards);

record Request(Question[] Questions, Dictionary<string, string> Texts);
