using System.Reflection;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>The rewritten library, run against the real probe.</summary>
public sealed unsafe class RewriterTests : IDisposable
{
    readonly Scratch scratch = new();
    readonly ProbeMap map;

    public RewriterTests()
    {
        map = scratch.NewMap();
        (map.Head->Mutant, map.Head->IsRecording) = (-1, 1);
    }

    public void Dispose() => scratch.Dispose();

    [Fact]
    public void The_map_switches_a_mutant_on_and_off()
    {
        var library = Rewrite().Library;
        Assert.Equal(5, Scratch.Call(library, "Sums", "Add", 3, 2));
        map.Head->Mutant = 1;
        Assert.Equal(1, Scratch.Call(library, "Sums", "Add", 3, 2));
        map.Head->Mutant = 2;
        Assert.Equal(5, Scratch.Call(library, "Sums", "Add", 3, 2));
        Assert.Equal((0, 0), (map.Head->StaleCodeRan, map.Head->OutsideCopyRan));
    }

    [Fact]
    public void Strykers_types_go_and_the_users_type_of_the_same_name_stays()
    {
        var library = Rewrite().Library;
        Assert.DoesNotContain(library.GetTypes(), type => type.Namespace == "Stryker");
        Assert.Equal(7, Scratch.Call(library, "MutantControl", "Own"));
    }

    [Fact]
    public void Only_mutants_of_static_initialisers_are_recorded_as_static()
    {
        var library = Rewrite().Library;
        Assert.Equal(11, Scratch.Call(library, "Rates", "Total"));
        Scratch.Call(library, "Sums", "Add", 3, 2);
        var (reached, statics) = Scratch.Drain(map);
        Assert.Equal([1, 2, 3], reached);
        Assert.Equal([2, 3], statics);
    }

    [Fact]
    public void Nothing_is_recorded_unless_the_run_asks_for_it()
    {
        map.Head->IsRecording = 0;
        Scratch.Call(Rewrite().Library, "Sums", "Add", 3, 2);
        Assert.Empty(Scratch.Drain(map).Reached);
    }

    [Fact]
    public void A_copy_from_an_earlier_run_is_reported_and_gets_no_mutant()
    {
        var library = Rewrite().Library;
        Scratch.Call(library, "Sums", "Add", 3, 2);
        (map.Head->Run, map.Head->Mutant) = (1, 1);
        Assert.Equal(5, Scratch.Call(library, "Sums", "Add", 3, 2));
        Assert.Equal(1, map.Head->StaleCodeRan);
    }

    [Fact]
    public void A_copy_outside_the_workers_folders_is_reported_and_gets_the_mutant()
    {
        map.Head->Mutant = 1;
        Assert.Equal(1, Scratch.Call(Rewrite(probe: "outside/probe.dll").Library, "Sums", "Add", 3, 2));
        Assert.Equal(1, map.Head->OutsideCopyRan);
    }

    [Fact]
    public void Each_overload_of_a_watched_method_records_its_mutant()
    {
        var (library, answer) = Rewrite(watched: """
            [{"id": 9, "type": "Plain", "method": "Dropped"},
             {"id": 10, "type": "Plain", "method": ""},
             {"id": 11, "type": "Missing", "method": "Dropped"}]
            """);
        Assert.Equal("[9]", answer["watched"]!.ToJsonString());
        var overloads = library.GetType("Plain")!.GetMethods().Where(method => method.Name == "Dropped").ToList();
        Assert.Equal(2, overloads.Count);
        foreach (var overload in overloads)
        {
            Assert.Equal(3, overload.Invoke(null, overload.GetParameters().Length == 0 ? [] : [3]));
            Assert.Equal([9], Scratch.Drain(map).Reached);
        }
    }

    [Fact]
    public void Only_a_generator_that_wrote_other_code_is_named() =>
        Assert.Equal("[\"Misled\"]", Rewrite().Answer["generators"]!.ToJsonString());

    (Assembly Library, JsonObject Answer) Rewrite(string probe = "probe.dll", string watched = "[]")
    {
        var answer = Rewriter.Rewrite(new JsonObject
        {
            ["instrumented"] = scratch.Write("stryker.dll", Samples.Instrumented),
            ["original"] = scratch.Write("original.dll", Samples.Original),
            ["output"] = scratch.PathOf("probed.dll"),
            ["placeholder"] = scratch.Write(probe, File.ReadAllBytes(typeof(Probe).Assembly.Location)) + "    ",
            ["folders"] = new JsonArray(),
            ["watched"] = JsonNode.Parse(watched),
        });
        return (Scratch.Load(File.ReadAllBytes(scratch.PathOf("probed.dll"))), answer);
    }
}
