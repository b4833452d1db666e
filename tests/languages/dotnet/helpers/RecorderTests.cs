using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>How the rows that a framework reports become the results of tests.</summary>
public sealed class RecorderTests
{
    readonly List<string> announced = [];

    [Fact]
    public void A_test_keeps_its_first_failure()
    {
        var recorder = new Recorder(announced.Add, null);
        recorder.Report("A.Rows", skipped: false, null);
        Assert.False(recorder.Failed);
        foreach (var failure in new[] { "first", "second", null }) recorder.Report("A.Rows", skipped: false, failure);
        Assert.True(recorder.Failed);
        Assert.Equal("first", Assert.Single(Tests(recorder))!.Text("failure"));
    }

    [Fact]
    public void A_test_is_skipped_only_if_all_its_rows_are()
    {
        var recorder = new Recorder(announced.Add, null);
        recorder.Report("A.Some", skipped: false, null);
        recorder.Report("A.Some", skipped: true, null);
        recorder.Report("A.All", skipped: true, null);
        Assert.Equal([false, true], Tests(recorder).Select(test => (bool)test!.Field("skipped")));
    }

    [Fact]
    public void Each_test_is_announced_as_it_starts()
    {
        var recorder = new Recorder(announced.Add, null);
        recorder.Start("A.One");
        recorder.Start("A.Two");
        Assert.Equal(["A.One", "A.Two"], announced);
    }

    [Fact]
    public void Mutants_between_tests_and_static_ones_count_as_outside()
    {
        using var scratch = new Scratch();
        var map = scratch.NewMap();
        var recorder = new Recorder(announced.Add, map);
        map.Mark(1, inStatic: false);
        recorder.Start("A.One");
        map.Mark(2, inStatic: false);
        map.Mark(3, inStatic: true);
        recorder.Start("A.Two");
        map.Mark(4, inStatic: false);
        recorder.End();
        map.Mark(5, inStatic: false);
        Assert.Equal("[1,3,5]", recorder.Results().Field("outside").ToJsonString());
        Assert.Equal(["[2,3]", "[4]"], Tests(recorder).Select(test => test!.Field("reached").ToJsonString()));
    }

    [Theory]
    [InlineData("A", "[1,2,4]")]
    [InlineData("Other", "[]")]
    [InlineData(null, "[0,5]")]
    public void Hooks_may_have_run_in_the_first_and_the_last_test_that_is_not_skipped(string? className, string expected)
    {
        using var scratch = new Scratch();
        var map = scratch.NewMap();
        var recorder = new Recorder(announced.Add, map);
        foreach (var (name, id) in new[] { "A.B.One", "A.Skips", "A.One", "A.Two", "A.Three", "C.One" }.Select((name, id) => (name, id)))
        {
            recorder.Start(name);
            map.Mark(id, inStatic: false);
            recorder.Report(name, skipped: name == "A.Skips", null);
        }
        recorder.HooksRanInTests(className);
        Assert.Equal(expected, recorder.Results().Field("unattributed").ToJsonString());
    }

    static JsonArray Tests(Recorder recorder) => recorder.Results().Field("tests").AsArray();
}
