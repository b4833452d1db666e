using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Stryker.Abstractions;
using Stryker.Abstractions.Options;
using Stryker.Abstractions.Reporting;
using Stryker.Core.MutantFilters;
using Stryker.Core.Mutants;
using Stryker.Core.ProjectComponents.Csharp;
using Stryker.Core.Reporters.Json.SourceFiles;

namespace Mutaflow;

/// <summary>
/// One source with its mutants.
/// Stryker's counter runs on from edit to edit, so the switches and the report get the ids that a new start would give.
/// </summary>
sealed class MutatedFile(CsharpFileLeaf leaf)
{
    List<IMutant> mutants = [];
    List<JsonMutant> reported = [];
    /// <summary>What is added to Stryker's id of a mutant.</summary>
    int shift;

    public string Path => leaf.FullPath;

    public SyntaxTree Plain => leaf.SyntaxTree!;

    public SyntaxTree Mutated { get; set; } = leaf.SyntaxTree!;

    public bool IsEdited { get; private set; }

    /// <summary>Reads the file again. It is false if Stryker would now take it for a generated one.</summary>
    public bool TakeEdit()
    {
        var text = File.ReadAllText(Path);
        if (text == leaf.SourceCode) return true;
        (leaf.SourceCode, IsEdited) = (text, true);
        leaf.SyntaxTree = CSharpSyntaxTree.ParseText(text, (CSharpParseOptions)Plain.Options, Path, Plain.Encoding ?? Encoding.UTF8);
        return !Plain.IsGenerated();
    }

    public void Mutate(CsharpMutantOrchestrator orchestrator, Compilation plain)
    {
        Mutated = orchestrator.Mutate(Plain, plain.GetSemanticModel(Plain));
        leaf.Mutants = mutants = orchestrator.GetLatestMutantBatch().ToList();
        (shift, IsEdited) = (0, false);
    }

    /// <summary>Numbers the mutants from this id on, and gives the next free one.</summary>
    public int NumberFrom(int firstId, string helperNamespace)
    {
        var step = mutants.Count == 0 ? 0 : firstId - mutants[0].Id - shift;
        if (step != 0)
        {
            var root = Mutated.GetRoot();
            var ids = root.DescendantNodes().OfType<InvocationExpressionSyntax>()
                .Where(call => call.Expression.GetFirstToken().ValueText == helperNamespace)
                .Where(call => call.Expression.GetLastToken().ValueText == "IsActive")
                .Select(call => call.ArgumentList.Arguments[0].GetFirstToken());
            root = root.ReplaceTokens(ids, (id, _) => SyntaxFactory.Literal((int)id.Value! + step));
            Mutated = Mutated.WithRootAndOptions(root, Mutated.Options);
            shift += step;
        }
        return firstId + mutants.Count;
    }

    /// <summary>Gives each mutant the status that it has before any test runs.</summary>
    public void Settle(HashSet<int> rolledBack, IMutantFilter filter, IStrykerOptions options)
    {
        foreach (var mutant in mutants.Where(each => rolledBack.Contains(each.Id) && each.ResultStatus != MutantStatus.Ignored))
            (mutant.ResultStatus, mutant.ResultStatusReason) = (MutantStatus.CompileError, "Mutant caused compile errors");
        filter.FilterMutants(mutants.Where(each => each.ResultStatus != MutantStatus.CompileError), leaf, options);
        reported = mutants.ConvertAll(mutant => new JsonMutant(mutant));
    }

    public void WriteTo(Utf8JsonWriter json)
    {
        json.WriteStartObject(Path);
        json.WriteString("language", "cs");
        json.WriteString("source", leaf.SourceCode);
        json.WriteStartArray("mutants");
        foreach (var (mutant, entry) in mutants.Zip(reported))
        {
            json.WriteStartObject();
            json.WriteString("id", (mutant.Id + shift).ToString(CultureInfo.InvariantCulture));
            json.WriteString("mutatorName", entry.MutatorName);
            json.WriteString("replacement", entry.Replacement);
            json.WriteString("status", entry.Status);
            json.WriteString("statusReason", entry.StatusReason);
            json.WriteBoolean("static", entry.Static == true);
            json.WriteStartObject("location");
            Write(json, "start", entry.Location.Start);
            Write(json, "end", entry.Location.End);
            json.WriteEndObject();
            json.WriteEndObject();
        }
        json.WriteEndArray();
        json.WriteEndObject();
    }

    static void Write(Utf8JsonWriter json, string name, IPosition position)
    {
        json.WriteStartObject(name);
        json.WriteNumber("line", position.Line);
        json.WriteNumber("column", position.Column);
        json.WriteEndObject();
    }
}
