// What the compiler knows of one expression (see `Fact` in facts.py).
using System.Globalization;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Operations;

static class Facts
{
    static readonly SymbolDisplayFormat Dotted = new(
        typeQualificationStyle: SymbolDisplayTypeQualificationStyle.NameAndContainingTypesAndNamespaces);

    public static object[] Of(SemanticModel model, SyntaxNode node)
    {
        if (node is not (ExpressionSyntax or ConstructorInitializerSyntax or PrimaryConstructorBaseTypeSyntax)) return null;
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

    public static string Escaped(string value) => SymbolDisplay.FormatLiteral(value, quote: true);

    static string Quoted(SemanticModel model, SyntaxNode node, ISymbol symbol)
    {
        if (symbol is not IMethodSymbol method || !method.Parameters.Any(Quotes)) return "";
        var arguments = model.GetOperation(node)?.ChildOperations.OfType<IArgumentOperation>() ?? [];
        return string.Join(", ", arguments.Where(each => Quotes(each.Parameter)).Select(each => each.Value.ConstantValue.Value));
    }

    static bool Quotes(IParameterSymbol parameter) =>
        parameter is { IsOptional: true }
        && parameter.GetAttributes().Any(each => each.AttributeClass?.Name == "CallerArgumentExpressionAttribute");

    static IEnumerable<string> Traits(TypeInfo types, ISymbol symbol)
    {
        if (symbol is not null) yield return symbol.Kind.ToString().ToLowerInvariant();
        if (symbol is IFieldSymbol { IsConst: true }) yield return "const";
        if (symbol is IFieldSymbol { IsRequired: true } or IPropertySymbol { IsRequired: true }) yield return "required";
        if (symbol is IMethodSymbol method && method.Parameters.Any(each => each.RefKind is RefKind.In or RefKind.RefReadOnlyParameter))
            yield return "takes-addresses";
        if (types.Type is { IsReferenceType: true }) yield return "reference";
        if (types.ConvertedType is { TypeKind: TypeKind.Enum } or INamedTypeSymbol { TypeArguments: [{ TypeKind: TypeKind.Enum }] })
            yield return "as-enum";
    }

    static string NextInEnum(ISymbol symbol)
    {
        if (symbol is not IFieldSymbol { ContainingType.TypeKind: TypeKind.Enum } member) return null;
        var all = member.ContainingType.GetMembers().OfType<IFieldSymbol>().Where(each => each.HasConstantValue).ToList();
        var at = all.FindIndex(each => each.Name == member.Name);
        return all.Skip(at).Concat(all.Take(at)).FirstOrDefault(each => !Equals(each.ConstantValue, member.ConstantValue))?.Name;
    }
}
