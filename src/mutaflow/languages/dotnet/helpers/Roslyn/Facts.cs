using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Operations;

namespace Mutaflow;

/// <summary>What the compiler knows of one expression. `NodeFacts` in extras/binder.py describes each field.</summary>
static class Facts
{
    static readonly SymbolDisplayFormat Dotted = new(
        typeQualificationStyle: SymbolDisplayTypeQualificationStyle.NameAndContainingTypesAndNamespaces);

    /// <summary>Gives the fields in their order, or null for a node that is no expression.</summary>
    public static object[]? Of(SemanticModel model, SyntaxNode node)
    {
        if (node is not (ExpressionSyntax or ConstructorInitializerSyntax or PrimaryConstructorBaseTypeSyntax))
            return null;
        var (types, symbol) = (model.GetTypeInfo(node), model.GetSymbolInfo(node).Symbol);
        return
        [
            types.Type?.ToDisplayString(SymbolDisplayFormat.FullyQualifiedFormat) ?? "",
            types.ConvertedType?.ToDisplayString(SymbolDisplayFormat.FullyQualifiedFormat) ?? "",
            node is ExpressionSyntax ? model.GetConversion(node).MethodSymbol?.ToDisplayString() ?? "" : "",
            symbol?.ContainingType is { } holder ? $"{holder.ToDisplayString(Dotted)}.{symbol.Name}" : "",
            symbol is IMethodSymbol or IPropertySymbol ? symbol.ToDisplayString() : "",
            Quoted(model, node, symbol),
            node is LiteralExpressionSyntax { Token.Value: not string and var value }
                ? Convert.ToString(value is char unit ? (int)unit : value, CultureInfo.InvariantCulture) ?? ""
                : "",
            Traits(types, symbol).ToArray(),
            NextInEnum(symbol) ?? "",
        ];
    }

    /// <summary>The source text that a call passes on through [CallerArgumentExpression].</summary>
    static string Quoted(SemanticModel model, SyntaxNode node, ISymbol? symbol)
    {
        if (symbol is not IMethodSymbol method || !method.Parameters.Any(Quotes)) return "";
        var arguments = model.GetOperation(node)?.ChildOperations.OfType<IArgumentOperation>() ?? [];
        var quoting = arguments.Where(argument => Quotes(argument.Parameter));
        return string.Join(", ", quoting.Select(argument => argument.Value.ConstantValue.Value));
    }

    static bool Quotes(IParameterSymbol? parameter) =>
        parameter is { IsOptional: true }
        && parameter.GetAttributes().Any(mark => mark.AttributeClass?.Name == "CallerArgumentExpressionAttribute");

    static IEnumerable<string> Traits(TypeInfo types, ISymbol? symbol)
    {
        if (symbol is not null) yield return symbol.Kind.ToString().ToLowerInvariant();
        if (symbol is IFieldSymbol { IsConst: true }) yield return "const";
        if (symbol is IFieldSymbol { IsRequired: true } or IPropertySymbol { IsRequired: true })
            yield return "required";
        if (symbol is IMethodSymbol method && method.Parameters.Any(TakesAnAddress)) yield return "takes-addresses";
        if (types.Type is { IsReferenceType: true }) yield return "reference";
        if (IsOrHoldsAnEnum(types.ConvertedType)) yield return "as-enum";
    }

    static bool TakesAnAddress(IParameterSymbol parameter) =>
        parameter.RefKind is RefKind.In or RefKind.RefReadOnlyParameter;

    static bool IsOrHoldsAnEnum(ITypeSymbol? type) =>
        type is { TypeKind: TypeKind.Enum } or INamedTypeSymbol { TypeArguments: [{ TypeKind: TypeKind.Enum }] };

    /// <summary>The next member with another value. After the last one comes the first.</summary>
    static string? NextInEnum(ISymbol? symbol)
    {
        if (symbol is not IFieldSymbol { ContainingType.TypeKind: TypeKind.Enum } member) return null;
        var fields = member.ContainingType.GetMembers().OfType<IFieldSymbol>();
        var members = fields.Where(field => field.HasConstantValue).ToList();
        var position = members.FindIndex(other => other.Name == member.Name);
        return members.Skip(position).Concat(members.Take(position))
            .FirstOrDefault(other => !Equals(other.ConstantValue, member.ConstantValue))?.Name;
    }
}
