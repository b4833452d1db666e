using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Mutaflow;

/// <summary>
/// Makes an assembly record its footprint. Each function marks its byte in the probe's map as it starts.
/// Access times show the files that it reads, but no variable, listing or search for a file. Those calls leave a note.
/// </summary>
sealed class Probes
{
    readonly ModuleDefinition module;
    readonly Globals globals;
    readonly Dictionary<string, MethodDefinition> wrappers = [];
    FieldDefinition? notes;

    Probes(ModuleDefinition module, string placeholder)
    {
        this.module = module;
        globals = new Globals(module, placeholder);
    }

    public static void Insert(Functions functions, string placeholder, Func<Function, int> numberOf)
    {
        var probes = new Probes(functions.Module, placeholder);
        var enter = probes.DefineEnter(functions.Assembly);
        foreach (var function in functions.All)
        {
            foreach (var instructions in function.Bodies.Select(method => method.Body.Instructions))
            {
                foreach (var instruction in instructions) probes.Redirect(instruction);
                instructions.Insert(0, Instruction.Create(OpCodes.Ldc_I4, numberOf(function)));
                instructions.Insert(1, Instruction.Create(OpCodes.Call, enter));
            }
        }
    }

    /// <summary>What a call of .NET looks at, in the words of footprints.py. Its first argument says which one.</summary>
    static string? KindOfRead(MethodReference method)
    {
        var name = method.Name;
        var lists = CompilerMade.Begins(name, "Enumerate") || name is "GetFiles" or "GetDirectories"
            or "GetFileSystemEntries" or "GetFileSystemInfos";
        var goesDeep = method.Parameters.Any(each => each.ParameterType.Name is "SearchOption" or "EnumerationOptions");
        var takesAName = method.Parameters.FirstOrDefault()?.ParameterType.MetadataType == MetadataType.String;
        return method.DeclaringType.FullName switch
        {
            "System.Environment" when name == "GetEnvironmentVariable" => "variable",
            "System.Environment" when name is "GetEnvironmentVariables" or "ExpandEnvironmentVariables" => "environment",
            "System.Diagnostics.Process" when name == "Start" => "environment",
            "System.IO.Directory" or "System.IO.DirectoryInfo" when lists => goesDeep ? "folders" : "folder",
            "System.IO.Directory" or "System.IO.File" or "System.IO.Path" when name == "Exists" => "place",
            "System.IO.File" when takesAName && (CompilerMade.Begins(name, "Read") || CompilerMade.Begins(name, "Open")) => "place",
            "System.IO.FileSystemInfo" or "System.IO.FileInfo" or "System.IO.DirectoryInfo" when name == "get_Exists" => "place",
            "System.IO.FileInfo" when name == "get_Length" => "file",
            _ => null,
        };
    }

    // (marks ??= Probe.MarksOf(assembly))[number] = 1
    MethodDefinition DefineEnter(string assembly)
    {
        var method = globals.Method("Enter", module.TypeSystem.Void, module.TypeSystem.Int32);
        var il = method.Body.GetILProcessor();
        globals.EmitLoad(il, globals.Field("marks", module.TypeSystem.IntPtr), "MarksOf", assembly);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Stind_I1);
        il.Emit(OpCodes.Ret);
        return method;
    }

    void Redirect(Instruction instruction)
    {
        if (instruction.Operand is not MethodReference called || called is MethodDefinition) return;
        var (code, isConstrained) = (instruction.OpCode, instruction.Previous?.OpCode == OpCodes.Constrained);
        var isCall = code == OpCodes.Call || code == OpCodes.Callvirt;
        if (isConstrained || !(isCall || (code == OpCodes.Ldftn && !called.HasThis))) return;
        if (KindOfRead(called) is not { } kind) return;
        if (!wrappers.TryGetValue(called.FullName, out var wrapper))
            wrapper = wrappers[called.FullName] = DefineWrapper(called, kind);
        (instruction.OpCode, instruction.Operand) = (isCall ? OpCodes.Call : code, wrapper);
    }

    // (notes ??= Probe.Notes())(kind, first); return called(first, ...);
    MethodDefinition DefineWrapper(MethodReference called, string kind)
    {
        var parameters = called.Parameters.Select(parameter => parameter.ParameterType);
        if (called.HasThis) parameters = parameters.Prepend(called.DeclaringType);
        var method = globals.Method($"{called.Name}{wrappers.Count}", called.ReturnType, parameters.ToArray());
        var il = method.Body.GetILProcessor();
        notes ??= globals.Field("notes", module.ImportReference(typeof(Action<string, object>)));
        globals.EmitLoad(il, notes, "Notes");
        il.Emit(OpCodes.Ldstr, kind);
        il.Emit(kind == "environment" ? OpCodes.Ldnull : OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, globals.Import(typeof(Action<string, object>), "Invoke", typeof(string), typeof(object)));
        foreach (var parameter in method.Parameters) il.Emit(OpCodes.Ldarg, parameter);
        il.Emit(called.HasThis ? OpCodes.Callvirt : OpCodes.Call, called);
        il.Emit(OpCodes.Ret);
        return method;
    }
}
