using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Mutaflow;

/// <summary>A method, accessor, lambda or local function, as its author thinks of it.</summary>
/// <param name="Name">The name of its unit.</param>
/// <param name="Method">The method that the compiler made of it.</param>
/// <param name="Bodies">That method, and those of its state machine.</param>
/// <param name="Outer">The function that first names it, if it is a lambda or a local function.</param>
sealed record Function(string Name, MethodDefinition Method, List<MethodDefinition> Bodies, Function? Outer)
{
    public Function Outermost => Outer?.Outermost ?? this;
}

/// <summary>
/// The types and functions of an assembly, with names that no edit elsewhere can change.
/// The compiler numbers lambdas by their method's place in its type. Here they are numbered within that method.
/// </summary>
sealed class Functions
{
    /// <summary>units.py knows a method's lambdas by this.</summary>
    const string Inside = " / lambda ";
    readonly Dictionary<TypeDefinition, string> typeNames = [];
    readonly Dictionary<MethodDefinition, Function> byMethod = [];
    readonly HashSet<string> taken = [];

    public Functions(ModuleDefinition module)
    {
        Module = module;
        Types = module.GetTypes().Where(type => CompilerMade.KindOf(type) == TypeKind.Written).ToList();
        foreach (var type in Types)
        {
            var name = CompilerMade.SteadyName(type);
            var around = type.IsNested ? $"{typeNames[type.DeclaringType]}+" : $"{Assembly}: {Qualifier(type)}";
            typeNames[type] = Unique(around + name);
        }
        foreach (var method in Types.Where(HasFunctions).SelectMany(WrittenMethods).Where(method => method.HasBody))
            AddInner(Add(Unique($"{typeNames[method.DeclaringType]}.{Signature(method)}"), method, null));
    }

    public ModuleDefinition Module { get; }

    public string Assembly => Module.Assembly.Name.Name;

    /// <summary>The types that a person or a source generator wrote.</summary>
    public List<TypeDefinition> Types { get; }

    public List<Function> All { get; } = [];

    public static string Qualifier(TypeReference type) => type.Namespace == "" ? "" : type.Namespace + ".";

    public static IEnumerable<MethodDefinition> WrittenMethods(TypeDefinition type) =>
        type.Methods.Where(method => !CompilerMade.IsInner(method) && !CompilerMade.IsOurs(method));

    /// <summary>The definition of a type, if this assembly has it.</summary>
    public static TypeDefinition? Own(TypeReference type) =>
        (type is GenericInstanceType generic ? generic.ElementType : type) as TypeDefinition;

    public string NameOf(TypeDefinition type) => typeNames[type];

    public Function? Of(MethodDefinition method) => byMethod.GetValueOrDefault(method);

    /// <summary>The lambda or local function that an operand names, if it names one.</summary>
    public static MethodDefinition? InnerIn(object? operand) =>
        operand is MethodReference method && CompilerMade.IsInner(method) && Own(method.DeclaringType) != null
            ? method.Resolve()
            : null;

    /// <summary>
    /// TUnit generates code that registers and calls the tests, where other frameworks use reflection.
    /// Every run executes it, and any new test changes it. It only repeats the declarations, which have units of their own.
    /// </summary>
    static bool HasFunctions(TypeDefinition type) =>
        type.IsNested ? HasFunctions(type.DeclaringType) : !CompilerMade.Begins(Qualifier(type), "TUnit.Generated.");

    Function Add(string name, MethodDefinition method, Function? outer)
    {
        var machines = method.Body.Instructions
            .Select(instruction => (instruction.Operand as FieldReference)?.DeclaringType
                ?? (instruction.Operand as MethodReference)?.DeclaringType)
            .Select(type => type == null ? null : Own(type))
            .Where(type => type != null && CompilerMade.KindOf(type) == TypeKind.StateMachine)
            .Distinct();
        var bodies = machines.SelectMany(type => type!.Methods).Where(part => part.HasBody).Prepend(method);
        var function = byMethod[method] = new Function(name, method, bodies.ToList(), outer);
        All.Add(function);
        return function;
    }

    void AddInner(Function outer)
    {
        var added = new List<Function>();
        foreach (var instruction in outer.Bodies.SelectMany(body => body.Body.Instructions))
        {
            if (InnerIn(instruction.Operand) is { HasBody: true } inner && !byMethod.ContainsKey(inner))
                added.Add(Add($"{outer.Name}{Inside}{added.Count + 1}", inner, outer));
        }
        added.ForEach(AddInner);
    }

    string Unique(string name)
    {
        var unique = name;
        for (var count = 2; !taken.Add(unique); count++) unique = $"{name} #{count}";
        return unique;
    }

    static string Signature(MethodDefinition method)
    {
        var generic = method.HasGenericParameters ? $"`{method.GenericParameters.Count}" : "";
        var parameters = method.Parameters.Select(parameter => Short(parameter.ParameterType));
        return $"{method.Name}{generic}({string.Join(", ", parameters)})";
    }

    static string Short(TypeReference type) => type switch
    {
        GenericInstanceType generic =>
            $"{generic.Name.Split('`')[0]}<{string.Join(", ", generic.GenericArguments.Select(Short))}>",
        IModifierType modified => Short(modified.ElementType),
        _ => CompilerMade.SteadyName(type),
    };
}

/// <summary>Where an assembly's functions and types lie in the source, going by its symbols.</summary>
sealed class Places
{
    readonly Dictionary<string, SequencePoint> points = [];

    public Places(Functions functions)
    {
        foreach (var function in functions.All)
        {
            var first = function.Bodies.SelectMany(body => body.DebugInformation.SequencePoints)
                .FirstOrDefault(point => !point.IsHidden);
            if (first == null) continue;
            points.TryAdd(function.Name, first);
            points.TryAdd(functions.NameOf(function.Outermost.Method.DeclaringType), first);
        }
    }

    /// <summary>The file and line of the first of these units that has any.</summary>
    public (string File, int Line) Of(params string[] units) =>
        units.Select(points.GetValueOrDefault).FirstOrDefault(point => point != null) is { } found
            ? (found.Document.Url, found.StartLine)
            : ("", 0);
}
