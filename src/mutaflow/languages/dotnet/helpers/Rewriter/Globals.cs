using System;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;
using Reflection = System.Reflection;

namespace Mutaflow;

/// <summary>
/// The methods and fields that we add to an assembly. They are global, so tests that list types do not see them.
/// </summary>
sealed class Globals
{
    public const string Prefix = "<mutaflow>";
    const string CallProbe = "CallProbe";
    readonly ModuleDefinition module;
    readonly MethodDefinition callProbe;

    /// <param name="module">The assembly.</param>
    /// <param name="placeholder">It stands for the path of the probe, which each worker fills in.</param>
    public Globals(ModuleDefinition module, string placeholder)
    {
        this.module = module;
        Type = module.GetType("<Module>");
        var defined = Type.Methods.FirstOrDefault(method => method.Name == Prefix + CallProbe);
        callProbe = defined ?? DefineCallProbe(placeholder);
    }

    public TypeDefinition Type { get; }

    public MethodDefinition Method(string name, TypeReference result, params TypeReference[] parameters)
    {
        var method = new MethodDefinition(Prefix + name, MethodAttributes.Assembly | MethodAttributes.Static, result);
        foreach (var parameter in parameters) method.Parameters.Add(new ParameterDefinition(parameter));
        Type.Methods.Add(method);
        return method;
    }

    public FieldDefinition Field(string name, TypeReference type)
    {
        var field = new FieldDefinition(Prefix + name, FieldAttributes.Assembly | FieldAttributes.Static, type);
        Type.Fields.Add(field);
        return field;
    }

    public MethodReference Import(Type type, string name, params Type[] parameters) =>
        module.ImportReference(type.GetMethod(name, parameters));

    /// <summary>Emits a call of one of the probe's methods, which takes a string or nothing.</summary>
    public void EmitProbeCall(ILProcessor il, string name, TypeReference result, string? argument = null)
    {
        il.Emit(OpCodes.Ldstr, name);
        il.Emit(OpCodes.Ldc_I4, argument == null ? 0 : 1);
        il.Emit(OpCodes.Newarr, module.TypeSystem.Object);
        if (argument != null)
        {
            il.Emit(OpCodes.Dup);
            il.Emit(OpCodes.Ldc_I4_0);
            il.Emit(OpCodes.Ldstr, argument);
            il.Emit(OpCodes.Stelem_Ref);
        }
        il.Emit(OpCodes.Call, callProbe);
        il.Emit(OpCodes.Unbox_Any, result);
    }

    /// <summary>Emits the load of a field, which a call of the probe fills on first use.</summary>
    public void EmitLoad(ILProcessor il, FieldDefinition field, string name, string? argument = null)
    {
        var load = il.Create(OpCodes.Ldsfld, field);
        il.Emit(OpCodes.Ldsfld, field);
        il.Emit(OpCodes.Brtrue, load);
        EmitProbeCall(il, name, field.FieldType, argument);
        il.Emit(OpCodes.Stsfld, field);
        il.Append(load);
    }

    // Assembly.LoadFile(placeholder.Trim()).GetType("Mutaflow.Probe").GetMethod(name).Invoke(null, arguments)
    MethodDefinition DefineCallProbe(string placeholder)
    {
        var types = module.TypeSystem;
        var method = Method(CallProbe, types.Object, types.String, new ArrayType(types.Object));
        var il = method.Body.GetILProcessor();
        il.Emit(OpCodes.Ldstr, placeholder);
        il.Emit(OpCodes.Callvirt, Import(typeof(string), "Trim"));
        il.Emit(OpCodes.Call, Import(typeof(Reflection.Assembly), "LoadFile", typeof(string)));
        il.Emit(OpCodes.Ldstr, "Mutaflow.Probe");
        il.Emit(OpCodes.Callvirt, Import(typeof(Reflection.Assembly), "GetType", typeof(string)));
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, Import(typeof(Type), "GetMethod", typeof(string)));
        il.Emit(OpCodes.Ldnull);
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Callvirt, Import(typeof(Reflection.MethodBase), "Invoke", typeof(object), typeof(object[])));
        il.Emit(OpCodes.Ret);
        return method;
    }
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
