using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Mono.Cecil;

namespace Mutaflow;

/// <summary>What is known of the project around an assembly.</summary>
/// <param name="Own">The names of the user's assemblies.</param>
/// <param name="Top">The workspace's folder, which no hash may hold.</param>
/// <param name="HoldsTests">Whether this assembly is a test project's.</param>
sealed record Project(IReadOnlySet<string> Own, string Top, bool HoldsTests);

/// <summary>
/// Spells out the references and declarations of one unit, so that they can be hashed.
/// The text holds no token, ordinal, path or line number that an edit elsewhere could change.
/// </summary>
sealed class Spelling(Functions functions, Project project)
{
    const string CompilerServices = "System.Runtime.CompilerServices";

    /// <summary>These attributes say how the compiler went about its work, or hold a checksum of a source file.</summary>
    static readonly HashSet<string> Incidental =
    [
        "AsyncStateMachineAttribute", "IteratorStateMachineAttribute", "AsyncIteratorStateMachineAttribute",
        "DebuggerStepThroughAttribute", "NullableAttribute", "NullableContextAttribute",
        "InterceptsLocationAttribute", "RazorSourceChecksumAttribute",
    ];

    readonly Dictionary<TypeDefinition, int> closures = [];

    /// <summary>The user's types that have been named so far.</summary>
    public SortedSet<string> Named { get; } = new(StringComparer.Ordinal);

    public static string Hash(string text) =>
        Convert.ToHexString(SHA256.HashData(Encoding.Unicode.GetBytes(text)), 0, 10);

    /// <summary>Whether a framework may look for this attribute. Those of the compiler and debugger only describe.</summary>
    public static bool MayBeScanned(CustomAttribute attribute) =>
        !Incidental.Contains(attribute.AttributeType.Name)
        && attribute.AttributeType.Namespace is not
            (CompilerServices or "System.CodeDom.Compiler" or "System.Diagnostics" or "System.Diagnostics.CodeAnalysis");

    /// <summary>Whether the compiler fills this parameter with the line of the call.</summary>
    public static bool TakesTheLine(ParameterDefinition parameter) =>
        parameter.CustomAttributes.Any(attribute => attribute.AttributeType.Name == "CallerLineNumberAttribute");

    /// <summary>A method's definition, or null if its assembly is not at hand.</summary>
    public static MethodDefinition? DefinitionOf(MethodReference method)
    {
        try { return method.Resolve(); }
        catch (AssemblyResolutionException) { return null; }
    }

    public static string AssemblyOf(TypeReference type) =>
        type.Scope is ModuleDefinition module ? module.Assembly.Name.Name : type.Scope?.Name ?? "";

    public bool IsTheUsers(TypeReference type) => project.Own.Contains(AssemblyOf(type));

    public string Text(string text)
    {
        var portable = text.Replace(project.Top, "");
        return $"{portable.Length}:{portable}";
    }

    public string Type(TypeReference? type) => type switch
    {
        null => "",
        GenericParameter parameter => $"!{parameter.Type}{parameter.Position}",
        GenericInstanceType generic => $"{Type(generic.ElementType)}<{Types(generic.GenericArguments)}>",
        IModifierType modified => $"{Type(modified.ElementType)} modified by {Type(modified.ModifierType)}",
        FunctionPointerType pointer => $"pointer {Signature(pointer)}",
        TypeSpecification made => Type(made.ElementType) + made.Name[made.ElementType.Name.Length..],
        TypeDefinition own when own.Module == functions.Module => OwnType(own),
        _ => IsTheUsers(type) ? Note(Foreign(type)) : Foreign(type),
    };

    public string Types(IEnumerable<TypeReference> types) => string.Join(",", types.Select(Type));

    public string Signature(IMethodSignature method) =>
        $"{method.HasThis} {method.CallingConvention} {Type(method.ReturnType)}"
        + $"({Types(method.Parameters.Select(parameter => parameter.ParameterType))})";

    public string Method(MethodReference method)
    {
        var name = Functions.InnerIn(method) is { } inner ? functions.Of(inner)?.Name : method.Name;
        var arguments = method is GenericInstanceMethod generic ? Types(generic.GenericArguments) : "";
        return $"{Type(method.DeclaringType)}::{name}<{arguments}> {Signature(method)}";
    }

    /// <summary>A captured or hoisted variable goes by its place among the others, and not by its name.</summary>
    public string Field(FieldReference field)
    {
        var owner = Functions.Own(field.DeclaringType);
        var name = (owner == null ? TypeKind.Written : CompilerMade.KindOf(owner)) switch
        {
            TypeKind.Holder => "cache",
            TypeKind.Closure when CompilerMade.IsCache(field) => "cache",
            TypeKind.Closure or TypeKind.StateMachine =>
                $"{owner!.Fields.TakeWhile(other => other.Name != field.Name).Count(other => !CompilerMade.IsCache(other))}",
            _ => field.Name,
        };
        return $"{Type(field.DeclaringType)}::{name} {Type(field.FieldType)}";
    }

    /// <summary>
    /// Whether a framework may go by a method's parameters, as it does with a constructor or a controller's action.
    /// </summary>
    public static bool IsInspected(MethodDefinition method)
    {
        var type = method.DeclaringType;
        var hasABase = type.BaseType?.FullName is not (null or "System.Object" or "System.ValueType");
        return method.CustomAttributes.Any(MayBeScanned)
            || (!method.IsPrivate && (method.IsConstructor || hasABase || type.CustomAttributes.Any(MayBeScanned)));
    }

    /// <summary>What reflection shows of a method. Its parameters' names and nullability count only if it `isInspected`.</summary>
    public string Declaration(MethodDefinition method, bool isInspected)
    {
        var text = new StringBuilder($"{(int)method.Attributes} {(int)method.ImplAttributes} {Signature(method)}");
        text.Append(Attributes(method)).Append(Attributes(method.MethodReturnType)).Append(Generics(method));
        text.AppendJoin(",", method.Overrides.Select(Method));
        if (method.PInvokeInfo is { } native) text.Append(native.Module.Name).Append(native.EntryPoint);
        if (isInspected) text.Append(Nullability(method.MethodReturnType, method.ReturnType, method));
        foreach (var parameter in method.Parameters)
        {
            text.Append(';').Append((int)parameter.Attributes).Append(Constant(parameter)).Append(Attributes(parameter));
            if (isInspected) text.Append(parameter.Name).Append(Nullability(parameter, parameter.ParameterType, method));
        }
        return text.ToString();
    }

    public string Generics(IGenericParameterProvider owner) => string.Join(
        ";",
        owner.GenericParameters.Select(parameter =>
            $"{(int)parameter.Attributes} {Types(parameter.Constraints.Select(limit => limit.ConstraintType))}"));

    public string Constant(IConstantProvider owner) => owner.HasConstant ? $"={Value(owner.Constant)}" : "";

    public string Attributes(ICustomAttributeProvider owner) => string.Concat(
        owner.CustomAttributes.Where(attribute => !Incidental.Contains(attribute.AttributeType.Name)).Select(Attribute));

    public string Attribute(CustomAttribute attribute)
    {
        var constructor = Method(attribute.Constructor);
        try
        {
            var given = attribute.ConstructorArguments.Where((argument, index) => !IsALine(attribute, index));
            var named = attribute.Fields.Concat(attribute.Properties);
            var values = given.Select(argument => Value(argument))
                .Concat(named.Select(argument => $"{argument.Name}={Value(argument.Argument)}"));
            return $"[{constructor} {string.Join(",", values)}]";
        }
        catch (Exception error) when (error is AssemblyResolutionException or ResolutionException)
        {
            return $"[{constructor} {Convert.ToHexString(attribute.GetBlob())}]";
        }
    }

    /// <summary>
    /// Which parts of a type may be null, as validators and mappers read it.
    /// The compiler moves the commonest answer to the method or type around, so a new member may move it.
    /// </summary>
    public string Nullability(ICustomAttributeProvider owner, TypeReference type, IMemberDefinition? around)
    {
        var plain = type is ByReferenceType reference ? reference.ElementType : type;
        if (plain.MetadataType == MetadataType.Void || (plain.IsValueType && !plain.IsGenericInstance)) return "";
        if (plain is GenericInstanceType { IsValueType: true } generic && generic.GenericArguments.All(IsPlainValue))
            return "";
        var found = Find(owner, "NullableAttribute");
        for (; found == null && around != null; around = around.DeclaringType)
            found = Find(around, "NullableContextAttribute");
        return $"?{(found == null ? "0" : Value(found.ConstructorArguments[0].Value))}";
    }

    static bool IsPlainValue(TypeReference type) => type.IsValueType && !type.IsGenericInstance;

    static CustomAttribute? Find(ICustomAttributeProvider owner, string name) =>
        owner.CustomAttributes.FirstOrDefault(attribute => attribute.AttributeType.Name == name);

    static bool IsALine(CustomAttribute attribute, int index) =>
        attribute.Constructor.Parameters[index].ParameterType.MetadataType == MetadataType.Int32
        && DefinitionOf(attribute.Constructor) is { } constructor
        && TakesTheLine(constructor.Parameters[index]);

    string Value(object? value) => value switch
    {
        null => "null",
        string text => Text(text),
        TypeReference type => Type(type),
        CustomAttributeArgument argument => $"({Type(argument.Type)}){Value(argument.Value)}",
        CustomAttributeArgument[] items => $"{{{string.Join(",", items.Select(item => Value(item)))}}}",
        _ => $"{value}",
    };

    string OwnType(TypeDefinition type)
    {
        switch (CompilerMade.KindOf(type))
        {
            case TypeKind.Written:
                return type.Name == "<Module>" ? type.Name : Note(functions.NameOf(type));
            case TypeKind.Closure or TypeKind.StateMachine:
                closures.TryAdd(type, closures.Count);
                return $"closure {closures[type]}";
            case TypeKind.Holder:
                return "holder";
            case TypeKind.Anonymous:
                var invoke = type.Methods.FirstOrDefault(method => method.Name == "Invoke");
                var properties = string.Join(",", type.Properties.Select(property => property.Name));
                return $"anonymous {(invoke == null ? properties : Declaration(invoke, isInspected: false))}";
            default:
                return type.FullName;
        }
    }

    /// <summary>The name that Functions gives the type in its own assembly.</summary>
    static string Foreign(TypeReference type) => type.IsNested
        ? $"{Foreign(type.DeclaringType)}+{type.Name}"
        : $"{AssemblyOf(type)}: {Functions.Qualifier(type)}{type.Name}";

    string Note(string type)
    {
        Named.Add(type);
        return type;
    }
}
