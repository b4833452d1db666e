using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Mutaflow;

/// <summary>
/// A test framework that was written for one run in a process, and that the host keeps loaded for many.
/// Such a framework keeps the tests' types, hooks and settings in statics, and sets up the console and the thread pool.
/// To load it afresh would cost as much as a new process. So its statics are put back before each reload.
/// </summary>
public sealed class SharedFramework
{
    const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
    const string PlatformFiles = "Microsoft.Testing.*.dll";

    readonly Assembly[] own;
    readonly HashSet<string> names = [];
    readonly HashSet<object> remembered = new(ReferenceEqualityComparer.Instance);
    readonly List<Action> undo = [];
    (TextWriter Out, TextWriter Error) console;
    Assembly? loaded;

    /// <param name="assemblies">The framework's own assemblies. Those that the tests' folder lacks are passed over.</param>
    public SharedFramework(params string[] assemblies)
    {
        own = assemblies.Select(PathOf).Where(File.Exists).Select(Assembly.LoadFrom).ToArray();
        foreach (var assembly in own) Share(assembly);
        var platform = Directory.GetFiles(AppContext.BaseDirectory, PlatformFiles);
        names.UnionWith(platform.Select(path => Path.GetFileNameWithoutExtension(path)));
        var statics = own.SelectMany(TypesWithStatics).Where(Initialises).ToList();
        foreach (var field in statics.SelectMany(type => type.GetFields(Declared | BindingFlags.Static)))
            Remember(field, null);
    }

    /// <summary>Its assemblies, all that they refer to, and the test platform's.</summary>
    public IReadOnlySet<string> Names => names;

    /// <summary>Its type of this name, public or not.</summary>
    public Type TypeNamed(string name) =>
        own.Select(assembly => assembly.GetType(name)).FirstOrDefault(type => type != null)
        ?? throw new UnsupportedException($"this version of the test framework has no {name}");

    /// <summary>Runs tests. The framework is as new if this copy of them has not run before.</summary>
    public void Run(Assembly tests, Action run)
    {
        var ours = (Console.Out, Console.Error);
        ThreadPool.GetMinThreads(out var workers, out var waiters);
        if (loaded == tests)
        {
            SetConsole(console);
        }
        else
        {
            if (loaded != null) undo.ForEach(action => action());
            loaded = tests;
        }
        try
        {
            run();
        }
        finally
        {
            console = (Console.Out, Console.Error);
            SetConsole(ours);
            ThreadPool.SetMinThreads(workers, waiters);
        }
    }

    static void SetConsole((TextWriter Out, TextWriter Error) writers)
    {
        Console.SetOut(writers.Out);
        Console.SetError(writers.Error);
    }

    static string PathOf(string? assembly) => Path.Combine(AppContext.BaseDirectory, assembly + ".dll");

    void Share(Assembly assembly)
    {
        if (!names.Add(assembly.GetName().Name!)) return;
        var paths = assembly.GetReferencedAssemblies().Select(reference => PathOf(reference.Name));
        foreach (var path in paths.Where(File.Exists)) Share(Assembly.LoadFrom(path));
    }

    /// <summary>It reads the metadata, since to load every type would slow each start.</summary>
    static unsafe List<Type> TypesWithStatics(Assembly assembly)
    {
        assembly.TryGetRawMetadata(out var start, out var length);
        var metadata = new MetadataReader(start, length);
        bool IsStatic(FieldDefinitionHandle field) =>
            (metadata.GetFieldDefinition(field).Attributes & (FieldAttributes.Static | FieldAttributes.Literal))
            == FieldAttributes.Static;
        bool IsMadeByTheCompiler(TypeDefinition type) =>
            metadata.GetString(type.Name).StartsWith('<')
            || (type.IsNested && IsMadeByTheCompiler(metadata.GetTypeDefinition(type.GetDeclaringType())));
        bool HasStatics(TypeDefinition type) =>
            type.GetGenericParameters().Count == 0 && type.GetFields().Any(IsStatic) && !IsMadeByTheCompiler(type);
        return metadata.TypeDefinitions
            .Where(handle => HasStatics(metadata.GetTypeDefinition(handle)))
            .Select(handle => Resolved(assembly.ManifestModule, MetadataTokens.GetToken(handle)))
            .OfType<Type>()
            .ToList();
    }

    /// <summary>Gives null for a type that needs an assembly which these tests lack, and so cannot use.</summary>
    static Type? Resolved(Module module, int token)
    {
        try { return module.ResolveType(token); }
        catch (Exception error) when (error is FileNotFoundException or TypeLoadException) { return null; }
    }

    static bool Initialises(Type type)
    {
        try { RuntimeHelpers.RunClassConstructor(type.TypeHandle); }
        catch (TypeInitializationException) { return false; }
        return true;
    }

    void Remember(FieldInfo field, object? owner)
    {
        if (field.IsLiteral) return;
        var value = field.GetValue(owner);
        if (!field.IsInitOnly) undo.Add(() => field.SetValue(owner, value));
        if (value is null or ValueType || !remembered.Add(value)) return;
        if (value is IEnumerable items && !own.Contains(value.GetType().Assembly)) RememberItems(items);
        for (var type = value.GetType(); own.Contains(type.Assembly); type = type.BaseType!)
        {
            foreach (var part in type.GetFields(Declared | BindingFlags.Instance)) Remember(part, value);
        }
    }

    void RememberItems(IEnumerable collection)
    {
        if (collection.GetType().GetMethod(nameof(IList.Clear), []) is not { } clear) return;
        var items = collection.Cast<object>().ToArray();
        var add = collection.GetType().GetInterface(typeof(ICollection<>).Name)?.GetMethod(nameof(IList.Add));
        if (add == null && items.Length > 0) return;
        undo.Add(() =>
        {
            if (collection.Cast<object>().SequenceEqual(items)) return;
            clear.Invoke(collection, null);
            foreach (var item in items) add!.Invoke(collection, [item]);
        });
    }
}
