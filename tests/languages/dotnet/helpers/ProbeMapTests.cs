namespace Mutaflow.Tests;

/// <summary>The mapped file that a worker's processes share.</summary>
public sealed unsafe class ProbeMapTests : IDisposable
{
    readonly Scratch scratch = new();
    readonly ProbeMap map;

    public ProbeMapTests() => map = scratch.NewMap();

    public void Dispose() => scratch.Dispose();

    [Fact]
    public void Draining_gives_each_mark_once()
    {
        foreach (var id in new[] { 0, 7, 8, 15 }) map.Mark(id, inStatic: false);
        Assert.Equal([0, 7, 8, 15], Scratch.Drain(map).Reached);
        Assert.Empty(Scratch.Drain(map).Reached);
    }

    [Fact]
    public void A_static_mark_outlasts_a_plain_one()
    {
        map.Mark(1, inStatic: false);
        map.Mark(2, inStatic: true);
        map.Mark(2, inStatic: false);
        var (reached, statics) = Scratch.Drain(map);
        Assert.Equal([1, 2], reached);
        Assert.Equal([2], statics);
    }

    [Theory]
    [InlineData(-1)]
    [InlineData(16)]
    public void An_id_outside_the_map_changes_nothing(int id)
    {
        map.Mark(id, inStatic: true);
        var bytes = new ReadOnlySpan<byte>(map.Head, sizeof(ProbeMap.Header) + 17);
        Assert.All(bytes[sizeof(ProbeMap.Header)..].ToArray(), value => Assert.Equal(0, value));
    }

    [Fact]
    public void A_read_is_noted_once_in_each_turn()
    {
        map.Note("variable", "FEE");
        map.Note("variable", "FEE");
        map.Head->Turn++;
        map.Note("variable", "FEE");
        Assert.Equal("variable:FEE\0variable:FEE\0", File.ReadAllText(Directory.GetFiles(scratch.PathOf("notes")).Single()));
    }

    [Fact]
    public void The_file_has_the_layout_that_python_reads()
    {
        *map.Head = new() { Mutant = 1, Run = 2, IsRecording = 3, StaleCodeRan = 4, OutsideCopyRan = 5, FirstUnit = 6, Turn = 7 };
        map.Mark(0, inStatic: false);
        map.Mark(1, inStatic: true);
        var other = new ProbeMap(scratch.PathOf(ProbeMap.FileName));
        Assert.Equal([1, 2, 3, 4, 5, 6, 7], new ReadOnlySpan<int>(other.Head, 7).ToArray());
        Assert.Equal([1, 2, 0], new ReadOnlySpan<byte>((byte*)other.Head + 32, 3).ToArray());
    }
}
