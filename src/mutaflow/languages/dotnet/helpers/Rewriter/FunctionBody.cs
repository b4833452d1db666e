using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Mutaflow;

/// <summary>What one function's IL does: its hash, its mutants, and what it uses.</summary>
sealed class FunctionBody
{
    const string Switch = Globals.Prefix + "IsActive", AnAssembly = "System.Reflection.Assembly";
    readonly Spelling spelling;
    readonly StringBuilder text = new();
    readonly List<MethodDefinition> handedOver = [];
    readonly List<TypeDefinition> givenToTypeof = [];
    bool takesAnyDelegate, looksUpMembers;

    public FunctionBody(Function function, Spelling spelling)
    {
        this.spelling = spelling;
        var method = function.Method;
        var isWritten = function.Outer == null;
        text.Append(spelling.Declaration(method, isWritten && Spelling.IsInspected(method)));
        if (isWritten && method.IsPublic) text.AppendJoin(",", method.Parameters.Select(parameter => parameter.Name));
        foreach (var body in function.Bodies) Read(body.Body);
        // Whoever takes a delegate of any type looks at its declaration, as a router does with a handler's.
        if (takesAnyDelegate) text.AppendJoin(";", handedOver.Select(target => spelling.Declaration(target, isInspected: true)));
        // Reflection can find a new member of a type, and never run it.
        if (looksUpMembers) text.AppendJoin(";", givenToTypeof.SelectMany(MemberNames));
        Hash = Spelling.Hash(text.ToString());
    }

    public string Hash { get; }

    /// <summary>The ids of its mutants, in the order of their switches. The hash has their ranks in place of the ids.</summary>
    public List<int> Mutants { get; } = [];

    /// <summary>The static fields of the user's that it uses.</summary>
    public SortedSet<string> State { get; } = new(StringComparer.Ordinal);

    /// <summary>Those of them that it assigns.</summary>
    public SortedSet<string> Assigns { get; } = new(StringComparer.Ordinal);

    /// <summary>The types of others whose static members it uses.</summary>
    public SortedSet<string> UsesStatics { get; } = new(StringComparer.Ordinal);

    /// <summary>Those of them in which it sets something.</summary>
    public SortedSet<string> SetsStatics { get; } = new(StringComparer.Ordinal);

    /// <summary>The assemblies of others that it calls.</summary>
    public SortedSet<string> Calls { get; } = new(StringComparer.Ordinal);

    /// <summary>Whether it passes the number of one of its lines to the user's code.</summary>
    public bool PassesItsLine { get; private set; }

    /// <summary>Whether it asks for an assembly's version.</summary>
    public bool ReadsVersions { get; private set; }

    /// <summary>Whether it gets hold of a whole assembly, which it or a package may then scan.</summary>
    public bool TakesAnAssembly { get; private set; }

    /// <summary>Whether it lists the types of an assembly, or the methods of a type.</summary>
    public bool ListsDeclarations { get; private set; }

    /// <summary>Whether it lists the methods of a type.</summary>
    public bool ListsMethods { get; private set; }

    /// <summary>Whether it makes an object or calls a method by reflection.</summary>
    public bool RunsWhatItFinds { get; private set; }

    void Read(MethodBody body)
    {
        var instructions = WithoutWatches(body.Instructions.Where(each => each.OpCode != OpCodes.Nop).ToList());
        var offsets = instructions.Select(instruction => instruction.Offset).ToList();
        int IndexOf(Instruction? target) =>
            target == null ? offsets.Count : offsets.BinarySearch(target.Offset) is var at && at < 0 ? ~at : at;

        var replaced = Replacements(instructions);
        text.Append('\n').Append(body.InitLocals).Append(spelling.Types(body.Variables.Select(local => local.VariableType)));
        foreach (var instruction in instructions)
        {
            text.Append('\n');
            if (replaced.TryGetValue(instruction, out var replacement))
            {
                text.Append(replacement);
                continue;
            }
            // Whether a jump is short depends on how many bytes the mutants' ids take.
            var name = instruction.OpCode.Name;
            text.Append(instruction.OpCode.OperandType == OperandType.ShortInlineBrTarget ? name[..^2] : name);
            text.Append(' ').Append(Operand(instruction, IndexOf));
        }
        foreach (var handler in body.ExceptionHandlers)
        {
            Instruction?[] edges =
                [handler.TryStart, handler.TryEnd, handler.FilterStart, handler.HandlerStart, handler.HandlerEnd];
            text.Append('\n').Append(handler.HandlerType).Append(spelling.Type(handler.CatchType));
            text.AppendJoin(",", edges.Select(IndexOf));
        }
    }

    /// <summary>Drops the questions with which Rewriter watches for a dropped mutant. They may be an overload's.</summary>
    static List<Instruction> WithoutWatches(List<Instruction> instructions)
    {
        var start = 0;
        while (start + 2 < instructions.Count && IsSwitch(instructions[start + 1])
            && instructions[start + 2].OpCode == OpCodes.Pop) start += 3;
        return instructions[start..];
    }

    /// <summary>The text for each number that an edit elsewhere could change: a mutant's id, or a line.</summary>
    Dictionary<Instruction, string> Replacements(List<Instruction> instructions)
    {
        var replaced = new Dictionary<Instruction, string>();
        for (var index = 1; index < instructions.Count; index++)
        {
            if (IsSwitch(instructions[index]) && IdFor(instructions, index) is { } given && Number(given) is { } id)
            {
                if (!Mutants.Contains(id)) Mutants.Add(id);
                replaced[given] = $"mutant {Mutants.IndexOf(id)}";
            }
            else if (instructions[index].Operand is MethodReference called && LineFor(called, instructions, index) is { } line)
            {
                if (spelling.IsTheUsers(called.DeclaringType)) PassesItsLine = true;
                else replaced[line] = "line";
            }
        }
        return replaced;
    }

    static bool IsSwitch(Instruction instruction) => instruction.Operand is MethodReference { Name: Switch };

    /// <summary>The instruction that gives a switch its id. In an expression tree, that is the next one to be boxed.</summary>
    static Instruction? IdFor(List<Instruction> instructions, int index) =>
        instructions[index].OpCode == OpCodes.Ldtoken
            ? instructions.Skip(index).FirstOrDefault(instruction => instruction.Next?.OpCode == OpCodes.Box)
            : instructions[index - 1];

    /// <summary>The line that the compiler passes to a call. It is among the constants that come last.</summary>
    static Instruction? LineFor(MethodReference called, List<Instruction> instructions, int index)
    {
        if (IsOfTheRuntime(called.DeclaringType)) return null;
        for (var back = 1; back <= Math.Min(called.Parameters.Count, index); back++)
        {
            var (argument, position) = (instructions[index - back], called.Parameters.Count - back);
            if (Number(argument) == null && argument.OpCode != OpCodes.Ldstr && argument.OpCode != OpCodes.Ldnull) break;
            if (Number(argument) > 0 && Spelling.DefinitionOf(called) is { } definition
                && Spelling.TakesTheLine(definition.Parameters[position])) return argument;
        }
        return null;
    }

    static bool IsOfTheRuntime(TypeReference type) =>
        Spelling.AssemblyOf(type) is var assembly
        && (CompilerMade.Begins(assembly, "System.") || assembly is "netstandard" or "mscorlib");

    static int? Number(Instruction instruction) => instruction.OpCode.Code switch
    {
        Code.Ldc_I4 => (int)instruction.Operand,
        Code.Ldc_I4_S => (sbyte)instruction.Operand,
        >= Code.Ldc_I4_M1 and <= Code.Ldc_I4_8 and var code =>
            code - Code.Ldc_I4_0,
        _ => null,
    };

    string Operand(Instruction instruction, Func<Instruction?, int> indexOf) => instruction.Operand switch
    {
        Instruction target => $"{indexOf(target)}",
        Instruction[] targets => string.Join(",", targets.Select(indexOf)),
        VariableDefinition local => $"{local.Index}",
        ParameterDefinition parameter => $"{parameter.Index}",
        string literal => spelling.Text(literal),
        TypeReference type => Type(type, instruction.OpCode),
        FieldReference field => Field(field, instruction.OpCode),
        MethodReference method => Method(method, instruction.OpCode),
        CallSite site => spelling.Signature(site),
        var number => $"{number}",
    };

    static IEnumerable<string> MemberNames(TypeDefinition type) =>
        type.Fields.Concat<MemberReference>(type.Methods).Concat(type.NestedTypes)
            .Select(member => member.Name).Where(name => !name.StartsWith('<'));

    string Type(TypeReference type, OpCode code)
    {
        if (code == OpCodes.Ldtoken && Functions.Own(type) is { } own) givenToTypeof.Add(own);
        ReadsVersions |= Units.IsAVersion(type);
        return spelling.Type(type);
    }

    string Field(FieldReference field, OpCode code)
    {
        var (owner, own) = (field.DeclaringType.GetElementType(), Functions.Own(field.DeclaringType));
        var isStatic = code == OpCodes.Ldsfld || code == OpCodes.Ldsflda || code == OpCodes.Stsfld;
        if (isStatic && !spelling.IsTheUsers(owner))
            UseStatics(owner, sets: code == OpCodes.Stsfld);
        else if (isStatic && (own == null || CompilerMade.KindOf(own) == TypeKind.Written))
            UseOwnStatic(spelling.Type(owner), field.Name, assigns: code == OpCodes.Stsfld);
        // An expression tree shows the names of the variables that it captures.
        return spelling.Field(field) + (code == OpCodes.Ldtoken ? field.Name : "");
    }

    string Method(MethodReference method, OpCode code)
    {
        var owner = method.DeclaringType;
        if (!spelling.IsTheUsers(owner))
        {
            if (!IsOfTheRuntime(owner)) Calls.Add(Spelling.AssemblyOf(owner));
            if (!method.HasThis) UseStatics(owner, sets: Sets(method));
        }
        else if ((code == OpCodes.Ldftn || code == OpCodes.Ldvirtftn) && Spelling.DefinitionOf(method) is { } target)
        {
            handedOver.Add(target);
        }
        takesAnyDelegate |= method.Parameters.Any(parameter => parameter.ParameterType.FullName == "System.Delegate");
        ReadsVersions |= Units.IsAVersion(owner) || (owner.Name == "AssemblyName" && method.Name == "get_Version");
        TakesAnAssembly |= owner.FullName == AnAssembly || method.ReturnType.GetElementType().FullName == AnAssembly;
        ListsMethods |= owner.FullName == "System.Type" && method.Name is "GetMethods" or "GetMembers";
        ListsDeclarations |= ListsMethods
            || (owner.FullName is AnAssembly or "System.Type" && method.Name.EndsWith("Types", StringComparison.Ordinal));
        RunsWhatItFinds |= owner.FullName == "System.Activator"
            || (owner.Namespace == "System.Reflection" && method.Name is "Invoke" or "CreateDelegate");
        looksUpMembers |= owner.FullName == "System.Type" && GivesMembers(method);
        return spelling.Method(method);
    }

    static bool GivesMembers(MethodReference method) =>
        method.ReturnType.GetElementType().Namespace == "System.Reflection"
            ? method.ReturnType.GetElementType().Name.EndsWith("Info", StringComparison.Ordinal)
            : CompilerMade.Begins(method.Name, "GetNestedType");

    static bool Sets(MethodReference method) =>
        method.ReturnType.MetadataType == MetadataType.Void
        && method.Name.StartsWith("set", StringComparison.OrdinalIgnoreCase)
        && method.DeclaringType.Namespace != "System.Runtime.InteropServices";

    void UseOwnStatic(string type, string field, bool assigns)
    {
        State.Add($"{type}.{field}");
        if (assigns) Assigns.Add($"{type}.{field}");
        spelling.Named.Add(type + Units.Statics);
    }

    void UseStatics(TypeReference owner, bool sets)
    {
        var name = owner.GetElementType().FullName;
        UsesStatics.Add(name);
        if (sets) SetsStatics.Add(name);
    }
}
