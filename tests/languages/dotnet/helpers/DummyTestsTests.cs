using System.Text;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>The test program that Stryker is given.</summary>
public sealed class DummyTestsTests
{
    [Theory]
    [InlineData("testing/discoverTests", "discovered")]
    [InlineData("testing/runTests", "passed")]
    public void It_reports_one_test_and_the_end_before_it_answers(string method, string state)
    {
        var sent = Serve($$$"""{"id": 2, "method": "{{{method}}}", "params": {"runId": "r1"}}""");
        Assert.Equal(3, sent.Length);
        Assert.Equal("r1", sent[0].Field("params").Text("runId"));
        Assert.Equal(state, sent[0].Field("params").Field("changes")[0]!.Field("node").Text("execution-state"));
        Assert.Null(sent[1].Field("params")["changes"]);
        Assert.Equal(2, (int)sent[2].Field("id"));
    }

    [Fact]
    public void It_answers_requests_alone_and_stops_at_exit()
    {
        var answer = Assert.Single(Serve(
            """{"method": "initialized"}""",
            """{"id": "a", "method": "initialize"}""",
            """{"method": "exit"}""",
            """{"id": "b", "method": "initialize"}"""));
        Assert.Equal("a", answer.Text("id"));
        Assert.True((bool)answer.Field("result").Field("capabilities").Field("testing").Field("supportsDiscovery"));
    }

    static JsonNode[] Serve(params string[] bodies)
    {
        var input = string.Concat(bodies.Select(body => $"Content-Length: {body.Length}\r\nOther: 1\r\n\r\n{body}"));
        using var output = new MemoryStream();
        new DummyTests(new StringReader(input), output).Serve();
        var messages = Encoding.Latin1.GetString(output.ToArray()).Split("Content-Length: ").Skip(1)
            .Select(message => message.Split("\r\n\r\n")).ToList();
        Assert.All(messages, parts => Assert.Equal($"{parts[1].Length}", parts[0]));
        return [.. messages.Select(parts => JsonNode.Parse(parts[1])!)];
    }
}
