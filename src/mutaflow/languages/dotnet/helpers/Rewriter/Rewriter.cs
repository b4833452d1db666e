using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json.Nodes;
using Mono.Cecil;
using Mono.Cecil.Cil;
using Reflection = System.Reflection;

namespace Mutaflow;

/// <summary>
/// Turns the DLL that Stryker compiled into the one that our runners load.
/// It reads one JSON object from its input and prints one. instrumented.py holds the other side.
/// <para>
/// Stryker's switch reads environment variables, which a child process may lack.
/// It also lives in two types of its own, which tests that list types would see.
/// Both types go. Their callers ask the probe instead, through global methods.
/// </para>
/// </summary>
sealed class Rewriter
{
    readonly ModuleDefinition module;
    readonly TypeDefinition global;
    readonly TypeReference disposable;
    readonly MethodDefinition callProbe, isActive, enterStatic;

    /// <summary>Adds the global methods to the module.</summary>
    Rewriter(ModuleDefinition module, string placeholder)
    {
        this.module = module;
        global = module.GetType("<Module>");
        disposable = module.ImportReference(typeof(IDisposable));
        callProbe = DefineCallProbe(placeholder);
        isActive = DefineIsActive();
        enterStatic = DefineEnterStatic();
    }

    static void Main() => Console.Write(Rewrite(JsonNode.Parse(Console.OpenStandardInput())!));

    public static JsonObject Rewrite(JsonNode request)
    {
        using var resolver = new DefaultAssemblyResolver();
        foreach (var folder in request["folders"]!.AsArray()) resolver.AddSearchDirectory((string?)folder);
        var reading = new ReaderParameters
        {
            AssemblyResolver = resolver,
            ReflectionImporterProvider = new CoreImporter.Provider(),
        };
        using var module = ModuleDefinition.ReadModule((string?)request["instrumented"], reading);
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

    // Assembly.LoadFile(placeholder.Trim()).GetType("Mutaflow.Probe").GetMethod(name).Invoke(null, null)
    MethodDefinition DefineCallProbe(string placeholder)
    {
        var method = Define("CallProbe", module.TypeSystem.Object, module.TypeSystem.String);
        var il = method.Body.GetILProcessor();
        il.Emit(OpCodes.Ldstr, placeholder);
        il.Emit(OpCodes.Callvirt, Import(typeof(string), "Trim"));
        il.Emit(OpCodes.Call, Import(typeof(Reflection.Assembly), "LoadFile", typeof(string)));
        il.Emit(OpCodes.Ldstr, "Mutaflow.Probe");
        il.Emit(OpCodes.Callvirt, Import(typeof(Reflection.Assembly), "GetType", typeof(string)));
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, Import(typeof(Type), "GetMethod", typeof(string)));
        il.Emit(OpCodes.Ldnull);
        il.Emit(OpCodes.Ldnull);
        il.Emit(OpCodes.Callvirt, Import(typeof(Reflection.MethodBase), "Invoke", typeof(object), typeof(object[])));
        il.Emit(OpCodes.Ret);
        return method;
    }

    // (attached ??= Probe.Attach())(id)
    MethodDefinition DefineIsActive()
    {
        var predicate = module.ImportReference(typeof(Predicate<int>));
        var attributes = FieldAttributes.Assembly | FieldAttributes.Static;
        var attached = new FieldDefinition("<mutaflow>attached", attributes, predicate);
        global.Fields.Add(attached);
        var method = Define("IsActive", module.TypeSystem.Boolean, module.TypeSystem.Int32);
        var il = method.Body.GetILProcessor();
        var ask = il.Create(OpCodes.Ldsfld, attached);
        il.Emit(OpCodes.Ldsfld, attached);
        il.Emit(OpCodes.Brtrue, ask);
        EmitProbeCall(il, "Attach", predicate);
        il.Emit(OpCodes.Stsfld, attached);
        il.Append(ask);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, Import(typeof(Predicate<int>), "Invoke", typeof(int)));
        il.Emit(OpCodes.Ret);
        return method;
    }

    // Probe.EnterStatic()
    MethodDefinition DefineEnterStatic()
    {
        var method = Define("EnterStatic", disposable);
        var il = method.Body.GetILProcessor();
        EmitProbeCall(il, "EnterStatic", disposable);
        il.Emit(OpCodes.Ret);
        return method;
    }

    MethodDefinition Define(string name, TypeReference result, params TypeReference[] parameters)
    {
        var attributes = MethodAttributes.Assembly | MethodAttributes.Static;
        var method = new MethodDefinition($"<mutaflow>{name}", attributes, result);
        foreach (var parameter in parameters) method.Parameters.Add(new ParameterDefinition(parameter));
        global.Methods.Add(method);
        return method;
    }

    MethodReference Import(Type type, string name, params Type[] parameters) =>
        module.ImportReference(type.GetMethod(name, parameters));

    void EmitProbeCall(ILProcessor il, string name, TypeReference result)
    {
        il.Emit(OpCodes.Ldstr, name);
        il.Emit(OpCodes.Call, callProbe);
        il.Emit(OpCodes.Castclass, result);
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
        global.Methods.Add(trackValue);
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

/// <summary>Finds the types that we use in the library's own core assembly, and not in that of our runtime.</summary>
sealed class CoreImporter(ModuleDefinition library) : DefaultReflectionImporter(library)
{
    public override AssemblyNameReference ImportReference(Reflection.AssemblyName name) =>
        (AssemblyNameReference)module.TypeSystem.CoreLibrary;

    /// <summary>Hands the importer to Mono.Cecil.</summary>
    public sealed class Provider : IReflectionImporterProvider
    {
        public IReflectionImporter GetReflectionImporter(ModuleDefinition module) => new CoreImporter(module);
    }
}
