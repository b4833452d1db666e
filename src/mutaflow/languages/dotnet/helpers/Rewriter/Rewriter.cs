using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace Mutaflow;

/// <summary>
/// Turns the DLL that Stryker compiled into the one that our runners load.
/// instrumented.py holds the other side.
/// <para>
/// Stryker's switch reads environment variables, which a child process may lack.
/// It also lives in two types of its own, which tests that list types would see.
/// Both types go. Their callers ask the probe instead, through global methods.
/// </para>
/// </summary>
sealed class Rewriter
{
    readonly ModuleDefinition module;
    readonly Globals globals;
    readonly TypeReference disposable;
    readonly MethodDefinition isActive, enterStatic;

    /// <summary>Adds the global methods to the module.</summary>
    Rewriter(ModuleDefinition module, string placeholder)
    {
        this.module = module;
        globals = new Globals(module, placeholder);
        disposable = module.ImportReference(typeof(IDisposable));
        isActive = DefineIsActive();
        enterStatic = DefineEnterStatic();
    }

    public static JsonObject Rewrite(JsonNode request)
    {
        using var resolver = RewriterServer.ResolverFor(request);
        using var module = RewriterServer.Read(request.Text("instrumented"), resolver);
        using var original = ModuleDefinition.ReadModule((string?)request["original"]);

        var generators = MisledGenerators(original, module).Select(name => (JsonNode?)name).ToArray();
        var rewriter = new Rewriter(module, (string)request["placeholder"]!);
        rewriter.RemoveStrykersTypes(original);
        var watched = new JsonArray();
        foreach (var member in request["watched"]!.AsArray())
        {
            var id = (int)member!["id"]!;
            if (rewriter.Watch(id, (string?)member["type"], (string?)member["method"])) watched.Add((JsonNode)id);
        }
        module.Write((string?)request["output"]);
        return new JsonObject { ["watched"] = watched, ["generators"] = new JsonArray(generators) };
    }

    // (attached ??= Probe.Attach())(id)
    MethodDefinition DefineIsActive()
    {
        var method = globals.Method("IsActive", module.TypeSystem.Boolean, module.TypeSystem.Int32);
        var il = method.Body.GetILProcessor();
        globals.EmitLoad(il, globals.Field("attached", module.ImportReference(typeof(Predicate<int>))), "Attach");
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, globals.Import(typeof(Predicate<int>), "Invoke", typeof(int)));
        il.Emit(OpCodes.Ret);
        return method;
    }

    // Probe.EnterStatic()
    MethodDefinition DefineEnterStatic()
    {
        var method = globals.Method("EnterStatic", disposable);
        var il = method.Body.GetILProcessor();
        globals.EmitProbeCall(il, "EnterStatic", disposable);
        il.Emit(OpCodes.Ret);
        return method;
    }

    void RemoveStrykersTypes(ModuleDefinition original)
    {
        // The user may have a MutantControl of their own.
        var control = module.Types.Single(
            type => type.Name == "MutantControl" && original.GetType(type.FullName) == null);
        var context = module.GetType(control.Namespace, "MutantContext");
        // Bodies are read on first use, which has to come while the types are still there.
        var bodies = module.GetTypes().SelectMany(MethodsWithBodies).Select(method => method.Body).ToList();
        var trackValue = context.Methods.Single(method => method.Name == "TrackValue");
        context.Methods.Remove(trackValue);
        trackValue.Name = Globals.Prefix + trackValue.Name;
        globals.Type.Methods.Add(trackValue);
        module.Types.Remove(control);
        module.Types.Remove(context);
        foreach (var variable in bodies.SelectMany(body => body.Variables))
        {
            if (variable.VariableType == context) variable.VariableType = disposable;
        }
        foreach (var instruction in bodies.SelectMany(body => body.Instructions))
        {
            if (instruction.Operand is not MethodDefinition called) continue;
            if (called.DeclaringType == control && called.Name == "IsActive") instruction.Operand = isActive;
            if (called.DeclaringType == context && called.IsConstructor)
                (instruction.OpCode, instruction.Operand) = (OpCodes.Call, enterStatic);
        }
    }

    /// <summary>
    /// Makes each method of this name ask the switch as it starts, and says whether there was one.
    /// A mutant that Stryker dropped has no switch, and gets its coverage in this way.
    /// </summary>
    bool Watch(int id, string? type, string? name)
    {
        var methods = MethodsWithBodies(module.GetType(type)).Where(method => method.Name == name).ToList();
        foreach (var instructions in methods.Select(method => method.Body.Instructions))
        {
            instructions.Insert(0, Instruction.Create(OpCodes.Ldc_I4, id));
            instructions.Insert(1, Instruction.Create(OpCodes.Call, isActive));
            instructions.Insert(2, Instruction.Create(OpCodes.Pop));
        }
        return methods.Count > 0;
    }

    /// <summary>Names the source generators that wrote other code for the instrumented source.</summary>
    static IEnumerable<string> MisledGenerators(ModuleDefinition original, ModuleDefinition instrumented) =>
        original.GetTypes()
            .Where(type => !type.FullName.Contains('<')) // a file-local type gets another name in each compile
            .Where(type => GeneratorOf(type) != null)
            .Where(type => !MethodNames(type).SetEquals(MethodNames(instrumented.GetType(type.FullName))))
            .Select(type => GeneratorOf(type)!)
            .Distinct();

    static string? GeneratorOf(TypeDefinition type)
    {
        var mark = type.CustomAttributes.FirstOrDefault(mark => mark.AttributeType.Name == "GeneratedCodeAttribute");
        return mark == null ? null : $"{mark.ConstructorArguments[0].Value}".Split(',')[0];
    }

    /// <summary>The names of a type's methods and of those that they call, but for the compiler's own.</summary>
    static HashSet<string> MethodNames(TypeDefinition? type) =>
        MethodsWithBodies(type)
            .SelectMany(method => method.Body.Instructions.Select(instruction => instruction.Operand).Append(method))
            .OfType<MethodReference>()
            .Select(method => method.Name)
            .Where(name => !name.StartsWith('<'))
            .ToHashSet();

    static IEnumerable<MethodDefinition> MethodsWithBodies(TypeDefinition? type) =>
        type?.Methods.Where(method => method.HasBody) ?? [];
}
