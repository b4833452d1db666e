// Turns the DLL that Stryker compiled into the one that our runners load. instrumented.py holds the other side.
//
// Stryker's switch reads environment variables, which a child process may lack, and lives in two types of its own,
// which tests that list types would see. Both types go. Their callers ask Probe.cs instead, through global methods.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json.Nodes;
using Mono.Cecil;
using Mono.Cecil.Cil;
using Reflection = System.Reflection;

var request = JsonNode.Parse(Console.OpenStandardInput());
var resolver = new DefaultAssemblyResolver();
foreach (var folder in request["folders"].AsArray()) resolver.AddSearchDirectory((string)folder);
var reading = new ReaderParameters { AssemblyResolver = resolver, ReflectionImporterProvider = new CoreImporter.Provider() };
using var module = ModuleDefinition.ReadModule((string)request["instrumented"], reading);
using var original = ModuleDefinition.ReadModule((string)request["original"]);

var control = module.Types.Single(type => type.Name == "MutantControl" && original.GetType(type.FullName) == null);
var context = module.GetType(control.Namespace, "MutantContext");
var global = module.GetType("<Module>");
var disposable = module.ImportReference(typeof(IDisposable));
var generators = MisledGenerators();

var callProbe = DefineCallProbe();
var isActive = DefineIsActive();
var enterStatic = Define("EnterStatic", disposable);
EmitProbeCall(enterStatic.Body.GetILProcessor(), "EnterStatic", disposable);
enterStatic.Body.GetILProcessor().Emit(OpCodes.Ret);
RemoveStrykersTypes();
var watched = request["watched"].AsArray().Where(Watch).Select(member => (JsonNode)(int)member["id"]).ToArray();
module.Write((string)request["output"]);
Console.Write(new JsonObject { ["watched"] = new JsonArray(watched), ["generators"] = new JsonArray(generators) });

MethodDefinition Define(string name, TypeReference result, params TypeReference[] parameters)
{
    var method = new MethodDefinition($"<mutaflow>{name}", MethodAttributes.Assembly | MethodAttributes.Static, result);
    foreach (var parameter in parameters) method.Parameters.Add(new ParameterDefinition(parameter));
    global.Methods.Add(method);
    return method;
}

// Assembly.LoadFile(placeholder.Trim()).GetType("Mutaflow.Probe").GetMethod(name).Invoke(null, null)
MethodDefinition DefineCallProbe()
{
    MethodReference Import(Type type, string name, params Type[] parameters) => module.ImportReference(type.GetMethod(name, parameters));
    var method = Define("CallProbe", module.TypeSystem.Object, module.TypeSystem.String);
    var il = method.Body.GetILProcessor();
    il.Emit(OpCodes.Ldstr, (string)request["placeholder"]);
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

void EmitProbeCall(ILProcessor il, string name, TypeReference result)
{
    il.Emit(OpCodes.Ldstr, name);
    il.Emit(OpCodes.Call, callProbe);
    il.Emit(OpCodes.Castclass, result);
}

// (attached ??= Probe.Attach())(id)
MethodDefinition DefineIsActive()
{
    var attached = new FieldDefinition("<mutaflow>attached", FieldAttributes.Assembly | FieldAttributes.Static, module.ImportReference(typeof(Predicate<int>)));
    global.Fields.Add(attached);
    var method = Define("IsActive", module.TypeSystem.Boolean, module.TypeSystem.Int32);
    var il = method.Body.GetILProcessor();
    var ask = il.Create(OpCodes.Ldsfld, attached);
    il.Emit(OpCodes.Ldsfld, attached);
    il.Emit(OpCodes.Brtrue, ask);
    EmitProbeCall(il, "Attach", attached.FieldType);
    il.Emit(OpCodes.Stsfld, attached);
    il.Append(ask);
    il.Emit(OpCodes.Ldarg_0);
    il.Emit(OpCodes.Callvirt, module.ImportReference(typeof(Predicate<int>).GetMethod("Invoke")));
    il.Emit(OpCodes.Ret);
    return method;
}

void RemoveStrykersTypes()
{
    // Bodies are read on first use, which has to come while the types are still there.
    var bodies = module.GetTypes().SelectMany(type => type.Methods).Where(method => method.HasBody).Select(method => method.Body).ToList();
    var trackValue = context.Methods.Single(method => method.Name == "TrackValue");
    context.Methods.Remove(trackValue);
    global.Methods.Add(trackValue);
    module.Types.Remove(control);
    module.Types.Remove(context);
    foreach (var body in bodies)
    {
        foreach (var variable in body.Variables.Where(variable => variable.VariableType == context)) variable.VariableType = disposable;
        foreach (var instruction in body.Instructions)
        {
            if (instruction.Operand is not MethodDefinition called) continue;
            if (called.DeclaringType == control && called.Name == "IsActive") instruction.Operand = isActive;
            if (called.DeclaringType == context && called.IsConstructor) (instruction.OpCode, instruction.Operand) = (OpCodes.Call, enterStatic);
        }
    }
}

// A mutant that Stryker dropped has no switch. A question at the start of its member gives it coverage all the same.
bool Watch(JsonNode member)
{
    var methods = module.GetType((string)member["type"])?.Methods.Where(method => method.HasBody && method.Name == (string)member["method"]).ToList();
    foreach (var body in methods?.Select(method => method.Body) ?? [])
    {
        body.Instructions.Insert(0, Instruction.Create(OpCodes.Ldc_I4, (int)member["id"]));
        body.Instructions.Insert(1, Instruction.Create(OpCodes.Call, isActive));
        body.Instructions.Insert(2, Instruction.Create(OpCodes.Pop));
    }
    return methods?.Count > 0;
}

// The source generators that wrote other code for the instrumented source than for the real one.
JsonNode[] MisledGenerators() => original.GetTypes()
    .Where(type => !type.FullName.Contains('<')) // the name of a file-local type differs from compile to compile
    .Select(type => (Type: type, Mark: type.CustomAttributes.FirstOrDefault(mark => mark.AttributeType.Name == "GeneratedCodeAttribute")))
    .Where(generated => generated.Mark != null && !Calls(generated.Type).SetEquals(Calls(module.GetType(generated.Type.FullName))))
    .Select(generated => $"{generated.Mark.ConstructorArguments[0].Value}".Split(',')[0])
    .Distinct().Select(name => (JsonNode)name).ToArray();

static HashSet<string> Calls(TypeDefinition type) => (type?.Methods.Where(method => method.HasBody) ?? [])
    .SelectMany(method => method.Body.Instructions.Select(instruction => (instruction.Operand as MethodReference)?.Name).Append(method.Name))
    .Where(name => name?.StartsWith('<') == false).ToHashSet();

/// <summary>Finds the types that we use in the library's own core assembly, and not in that of our runtime.</summary>
sealed class CoreImporter(ModuleDefinition module) : DefaultReflectionImporter(module)
{
    public override AssemblyNameReference ImportReference(Reflection.AssemblyName name) => (AssemblyNameReference)base.module.TypeSystem.CoreLibrary;

    public sealed class Provider : IReflectionImporterProvider
    {
        public IReflectionImporter GetReflectionImporter(ModuleDefinition module) => new CoreImporter(module);
    }
}
