using System.Text;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>The messages of our own helpers.</summary>
public sealed class RpcServerTests
{
    [Fact]
    public void It_reads_a_call_a_line_until_the_input_ends()
    {
        var server = new RpcServer(new StringReader("""
            {"jsonrpc": "2.0", "method": "configure", "params": {"name": "\u00e9\n"}}
            {"jsonrpc": "2.0", "id": 4, "method": "run", "params": {}}
            """), Stream.Null);
        var (notification, request) = (server.Read()!, server.Read()!);
        Assert.Equal(("configure", null), (notification.Method, notification.Id));
        Assert.Equal("é\n", notification.Params.Text("name"));
        Assert.Equal(("run", 4), (request.Method, request.Id));
        Assert.Null(server.Read());
    }

    [Fact]
    public void It_writes_a_message_a_line()
    {
        using var output = new MemoryStream();
        var server = new RpcServer(TextReader.Null, output);
        server.Notify("started", new JsonObject { ["test"] = "a\nb" });
        server.Answer(new RpcCall("run", new JsonObject(), 4), "[1]");
        string[] expected =
        [
            """{"jsonrpc":"2.0","method":"started","params":{"test":"a\nb"}}""",
            """{"jsonrpc":"2.0","id":4,"result":[1]}""",
            "",
        ];
        Assert.Equal(expected, Encoding.UTF8.GetString(output.ToArray()).Split('\n'));
    }

    [Fact]
    public void A_missing_field_is_named() =>
        Assert.Contains("\"map\"", Assert.Throws<InvalidDataException>(() => new JsonObject().Text("map")).Message);
}
