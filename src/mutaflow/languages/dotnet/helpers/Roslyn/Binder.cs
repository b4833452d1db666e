using System.Collections.Generic;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Text;

namespace Mutaflow;

/// <summary>A range of offsets in a file. The end is exclusive.</summary>
sealed record Span(int Start, int End)
{
    public TextSpan Bounds => TextSpan.FromBounds(Start, End);
}

/// <summary>Asks about a place in an edited member. `Question` in extras/binder.py describes each field.</summary>
sealed record Question(string File, Edit[] Edits, Span Member, Span Probe, bool Inwards);

/// <summary>What the compiler knows of that place. `Answer` in extras/binder.py describes each field.</summary>
sealed record Answer(object[][] Errors, object?[][] Rows, string[] Kinds, object[][] Tokens);

/// <summary>Says what a project's code means, as it is or with an edit. The extras ask it.</summary>
static class Binder
{
    /// <summary>Answers the questions in their order. Each question's edits are made on their own.</summary>
    public static Answer[] Bind(UserProject project, Question[] questions, int threads) =>
        questions.AsParallel().AsOrdered().WithDegreeOfParallelism(threads)
            .Select(question => Bind(project, question))
            .ToArray();

    /// <summary>The errors of compiling the whole project, with these texts in place of their files.</summary>
    public static object[][] Errors(UserProject project, Dictionary<string, string> texts) =>
        ErrorRows(project, project.Emit(texts, new MemoryStream(), withResources: false));

    static Answer Bind(UserProject project, Question question)
    {
        if (!project.Has(question.File)) return new Answer([], [], [], []);
        var model = project.ModelWith(question.File, question.Edits);
        var root = model.SyntaxTree.GetRoot();
        var place = question.Probe.Bounds;
        var diagnostics = model.GetDiagnostics(question.Member.Bounds).Concat(model.SyntaxTree.GetDiagnostics());
        var within = root.DescendantNodes(place).Where(node => place.Contains(node.Span));
        var around = root.FindToken(place.Start).Parent!.AncestorsAndSelf().Where(node => node.Span.Contains(place));
        var tokens = root.DescendantTokens(place).Where(token => token.Span.Length > 0 && place.Contains(token.Span));
        return new Answer(
            ErrorRows(project, diagnostics),
            (question.Inwards ? within : around.Reverse()).Select(node => NodeRow(model, node)).ToArray(),
            within.Select(node => node.Kind().ToString()).Distinct().ToArray(),
            question.Inwards ? [] : tokens.Select(TokenRow).ToArray());
    }

    static object?[] NodeRow(SemanticModel model, SyntaxNode node) =>
        [node.Kind().ToString(), node.SpanStart, node.Span.End, Facts.Of(model, node)];

    static object[] TokenRow(SyntaxToken token)
    {
        var literal = SymbolDisplay.FormatLiteral(token.ValueText, quote: true);
        return [token.Kind().ToString(), token.SpanStart, token.Span.End, literal];
    }

    static object[][] ErrorRows(UserProject project, IEnumerable<Diagnostic> diagnostics) =>
        diagnostics
            .Where(found => found.Severity == DiagnosticSeverity.Error && found.Location.IsInSource)
            .Select(error => ErrorRow(project, error))
            .ToArray();

    static object[] ErrorRow(UserProject project, Diagnostic error) =>
        [project.NameOf(error.Location.SourceTree!), error.Location.SourceSpan.Start, UserProject.MessageOf(error)];
}
