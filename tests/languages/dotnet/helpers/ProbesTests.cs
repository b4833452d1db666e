using System.Reflection;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>A library with probes, run against the real map.</summary>
public sealed class ProbesTests : IDisposable
{
    const int FirstUnit = 16;

    static readonly byte[] Library = Scratch.Compile("Lib", """
        using System; using System.Collections.Generic; using System.IO;
        public static class A
        {
            static IEnumerator<int> kept;
            public static int Sum() { Func<int> one = () => 1, two = () => 2; return one() + 4; }
            public static void Keep() => kept = Count().GetEnumerator();
            public static bool Next() => kept.MoveNext();
            static IEnumerable<int> Count() { yield return 1; }
            public static string Look(string folder)
            {
                Func<string, bool> exists = File.Exists;
                return $"{Environment.GetEnvironmentVariable("NO_FEE") == null} {exists(Path.Combine(folder, "absent"))} "
                    + $"{File.Exists(null)} {new DirectoryInfo(folder).GetFiles("*.none", SearchOption.AllDirectories).Length}";
            }
        }
        """);

    readonly Scratch scratch = new();
    readonly ProbeMap map;
    readonly List<string> units;

    public ProbesTests()
    {
        map = scratch.NewMap(units: 16);
        var request = Request();
        (request["own"], request["top"], request["tests"]) = (new JsonArray("Lib"), scratch.Folder, false);
        units = [.. RewriterServer.Handle("probe", request).Field("units").AsArray().Select(unit => unit!.Text("name"))];
    }

    public void Dispose() => scratch.Dispose();

    [Fact]
    public void Each_function_that_runs_marks_its_unit()
    {
        Assert.Equal(5, Scratch.Call(Load(), "A", "Sum"));
        Assert.Equal(["Lib: A.Sum()", "Lib: A.Sum() / lambda 1"], Marked());
    }

    [Fact]
    public void An_iterator_marks_its_method_whenever_it_goes_on()
    {
        var library = Load();
        Scratch.Call(library, "A", "Keep");
        Marked();
        Scratch.Call(library, "A", "Next");
        Assert.Equal(["Lib: A.Next()", "Lib: A.Count()"], Marked());
    }

    [Fact]
    public void A_look_at_a_variable_or_a_path_is_noted_and_has_its_usual_result()
    {
        Assert.Equal("True False False 0", Scratch.Call(Load(), "A", "Look", scratch.Folder));
        var notes = File.ReadAllText(Directory.GetFiles(scratch.PathOf("notes")).Single());
        Assert.Equal($"variable:NO_FEE\0place:{scratch.PathOf("absent")}\0folders:{scratch.Folder}\0", notes);
    }

    [Fact]
    public void In_another_build_a_lambda_marks_its_method()
    {
        var request = Request();
        request["units"] = new JsonArray([.. units.Select(name => (JsonNode?)name)]);
        RewriterServer.Handle("probe like", request);
        Scratch.Call(Load(), "A", "Sum");
        Assert.Equal(["Lib: A.Sum()"], Marked());
    }

    JsonObject Request() => new()
    {
        ["assembly"] = scratch.Write("Lib.dll", Library),
        ["output"] = scratch.PathOf("probed.dll"),
        ["placeholder"] = scratch.Write("probe.dll", File.ReadAllBytes(typeof(Probe).Assembly.Location)),
        ["folders"] = new JsonArray(),
    };

    Assembly Load() => Scratch.Load(File.ReadAllBytes(scratch.PathOf("probed.dll")));

    string[] Marked() => [.. Scratch.Drain(map).Reached.Select(id => units[id - FirstUnit])];
}
