// A Microsoft.Testing.Platform server with one empty test, for a run of Stryker that tests no mutant.
using System;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.Json.Nodes;

using var client = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
client.Connect(IPAddress.Loopback, int.Parse(args[Array.IndexOf(args, "--client-port") + 1]));
var stream = client.GetStream();
var reader = new StreamReader(stream, Encoding.Latin1); // a character for each byte, as lengths count bytes
while (Read() is { } request && (string)request["method"] is { } method and not "exit")
{
    if (method == "testing/discoverTests") Report(request, "discovered");
    if (method == "testing/runTests") Report(request, "passed");
    var result = method != "initialize" ? "{}" : "{'serverInfo': {'name': 'mutaflow'}, 'capabilities': {'testing': {'supportsDiscovery': true}}}";
    if (request["id"] is { } id) Send($"'id': {id.ToJsonString()}, 'result': {result}");
}

void Report(JsonNode request, string state)
{
    var test = $"[{{'node': {{'uid': 'DummyTests', 'display-name': 'DummyTests', 'node-type': 'action', 'execution-state': '{state}'}}}}]";
    foreach (var changes in new[] { test, "null" })
    {
        Send($"'method': 'testing/testUpdates/tests', 'params': {{'runId': '{request["params"]["runId"]}', 'changes': {changes}}}");
    }
}

JsonNode Read()
{
    var length = 0;
    while (reader.ReadLine() is { Length: > 0 } header)
    {
        if (header.StartsWith("Content-Length:", StringComparison.OrdinalIgnoreCase)) length = int.Parse(header.Split(':')[1]);
    }
    var body = new char[length];
    return length > 0 && reader.ReadBlock(body) == length ? JsonNode.Parse(new string(body)) : null;
}

void Send(string members)
{
    var body = $"{{'jsonrpc': '2.0', {members}}}".Replace('\'', '"');
    stream.Write(Encoding.Latin1.GetBytes($"Content-Length: {body.Length}\r\n\r\n{body}"));
}
