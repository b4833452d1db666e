using System.Security;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.DataCollector.InProcDataCollector;

namespace Mutaflow.Tests;

/// <summary>The lines of coverage that are written under VSTest.</summary>
public sealed class CollectorTests
{
    [Fact]
    public void A_mutant_goes_to_all_tests_that_were_running_or_to_none()
    {
        using var scratch = new Scratch();
        var map = scratch.NewMap();
        var folder = SecurityElement.Escape(scratch.Folder);
        var collector = new Collector();
        collector.TestSessionStart(new($"<C><Map>{folder}/map</Map><Output>{folder}/coverage</Output></C>"));
        TestCase first = new() { Id = Guid.NewGuid() }, second = new() { Id = Guid.NewGuid() };

        map.Mark(1, inStatic: true);
        collector.TestCaseStart(new TestCaseStartArgs(first));
        map.Mark(2, inStatic: false);
        collector.TestCaseStart(new TestCaseStartArgs(second));
        map.Mark(3, inStatic: false);
        map.Mark(4, inStatic: false);
        collector.TestCaseEnd(new TestCaseEndArgs(new DataCollectionContext(first), TestOutcome.Passed));
        map.Mark(5, inStatic: false);
        collector.TestCaseEnd(new TestCaseEndArgs(new DataCollectionContext(second), TestOutcome.Passed));

        string[] expected = [";1;1", $"{first.Id};2;", $"{first.Id} {second.Id};3 4;", $"{second.Id};5;"];
        Assert.Equal(expected, File.ReadAllLines(scratch.PathOf("coverage")));
    }
}
