using System;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>
/// A Microsoft.Testing.Platform server with one empty test, for a run of Stryker that tests no mutant.
/// Its messages are written with single quotes, which Send makes double.
/// </summary>
sealed class DummyTests(TextReader input, Stream output)
{
    const string Capabilities =
        "{'serverInfo': {'name': 'mutaflow'}, 'capabilities': {'testing': {'supportsDiscovery': true}}}";

    static void Main(string[] args)
    {
        var port = int.Parse(args[Array.IndexOf(args, "--client-port") + 1], CultureInfo.InvariantCulture);
        using var client = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
        client.Connect(IPAddress.Loopback, port);
        var stream = client.GetStream();
        // Lengths count bytes, and Latin-1 has a character for each.
        new DummyTests(new StreamReader(stream, Encoding.Latin1), stream).Serve();
    }

    public void Serve()
    {
        while (Read() is { } request && (string?)request["method"] is { } method and not "exit")
        {
            if (method == "testing/discoverTests") Report(request, "discovered");
            if (method == "testing/runTests") Report(request, "passed");
            var result = method == "initialize" ? Capabilities : "{}";
            if (request["id"] is { } id) Send($"'id': {id.ToJsonString()}, 'result': {result}");
        }
    }

    /// <summary>Sends the test's state, and then the empty update that ends a run.</summary>
    void Report(JsonNode request, string state)
    {
        var run = request["params"]?["runId"];
        var test = "'uid': 'DummyTests', 'display-name': 'DummyTests', 'node-type': 'action'";
        foreach (var changes in new[] { $"[{{'node': {{{test}, 'execution-state': '{state}'}}}}]", "null" })
        {
            Send($"'method': 'testing/testUpdates/tests', 'params': {{'runId': '{run}', 'changes': {changes}}}");
        }
    }

    JsonNode? Read()
    {
        var length = 0;
        while (input.ReadLine() is { Length: > 0 } header)
        {
            if (header.StartsWith("Content-Length:", StringComparison.OrdinalIgnoreCase))
                length = int.Parse(header.Split(':')[1], CultureInfo.InvariantCulture);
        }
        var body = new char[length];
        return length > 0 && input.ReadBlock(body) == length ? JsonNode.Parse(new string(body)) : null;
    }

    void Send(string members)
    {
        var body = $"{{'jsonrpc': '2.0', {members}}}".Replace('\'', '"');
        output.Write(Encoding.Latin1.GetBytes($"Content-Length: {body.Length}\r\n\r\n{body}"));
    }
}
