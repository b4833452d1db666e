using System.Reflection;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

// Some tests change the state of the whole process.
[assembly: CollectionBehavior(DisableTestParallelization = true)]

namespace Mutaflow.Tests;

/// <summary>A temporary folder, and the files that tests make in it.</summary>
sealed class Scratch : IDisposable
{
    const int HeaderBytes = 32, Mutants = 16;
    public static readonly string CoreLibrary = typeof(object).Assembly.Location;

    public string Folder { get; } = Directory.CreateTempSubdirectory("mutaflow-").FullName;

    /// <summary>Compiles a library against the core library, and those of these types.</summary>
    public static byte[] Compile(string name, string source, params Type[] uses) =>
        Compile(name, source, uses.Select(type => type.Assembly.Location));

    public static byte[] Compile(string name, string source, IEnumerable<string> others)
    {
        var runtime = Path.Combine(Path.GetDirectoryName(CoreLibrary)!, "System.Runtime.dll");
        string[] libraries = [CoreLibrary, runtime, .. others];
        var compilation = CSharpCompilation.Create(
            name,
            [CSharpSyntaxTree.ParseText(source)],
            libraries.Select(path => MetadataReference.CreateFromFile(path)),
            new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary));
        using var image = new MemoryStream();
        var result = compilation.Emit(image);
        Assert.True(result.Success, string.Join("\n", result.Diagnostics));
        return image.ToArray();
    }

    /// <summary>Loads a new copy of a library.</summary>
    public static Assembly Load(byte[] image) => new AssemblyLoadContext(null).LoadFromStream(new MemoryStream(image));

    /// <summary>Calls a static method, and lets its exception through.</summary>
    public static object? Call(Assembly library, string type, string method, params object[] arguments) =>
        library.GetType(type, throwOnError: true)!.GetMethod(method)!
            .Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);

    public static (int[] Reached, int[] Statics) Drain(ProbeMap map)
    {
        SortedSet<int> reached = [], statics = [];
        map.Drain(reached, statics);
        return ([.. reached], [.. statics]);
    }

    public string PathOf(string name) => Path.Combine(Folder, name);

    public string Write(string name, byte[] content)
    {
        Directory.CreateDirectory(Path.GetDirectoryName(PathOf(name))!);
        File.WriteAllBytes(PathOf(name), content);
        return PathOf(name);
    }

    /// <summary>Makes a map for sixteen mutants, and for the units of Lib, as runners/probe.py does.</summary>
    public unsafe ProbeMap NewMap(int units = 0)
    {
        Directory.CreateDirectory(PathOf("notes"));
        File.WriteAllText(PathOf("assemblies"), $"Lib\n{Mutants}\n");
        var map = new ProbeMap(Write(ProbeMap.FileName, new byte[HeaderBytes + Mutants + ((units + 7) / 8 * 8)]));
        map.Head->FirstUnit = Mutants;
        return map;
    }

    public void Dispose()
    {
        // Windows keeps a DLL that is loaded.
        if (!OperatingSystem.IsWindows()) Directory.Delete(Folder, recursive: true);
    }
}
