using System.IO;
using System.Text;
using System.Text.Json.Nodes;

namespace Mutaflow;

/// <summary>A request, or a notification if it has no id.</summary>
public sealed record RpcCall(string Method, JsonNode Params, int? Id);

/// <summary>
/// The server's side of JSON-RPC 2.0, with one message a line. system/rpc.py is the client.
/// It sends no errors: a helper that fails ends, and the client reports what it printed.
/// </summary>
public sealed class RpcServer(TextReader input, Stream output)
{
    /// <summary>Waits for the next call. It gives null once the client has closed its end.</summary>
    public RpcCall? Read()
    {
        if (input.ReadLine() is not { } line) return null;
        var message = JsonNode.Parse(line)!;
        return new RpcCall(message.Text("method"), message.Field("params"), (int?)message["id"]);
    }

    /// <summary>Answers a request. The result is JSON text.</summary>
    public void Answer(RpcCall request, string result) =>
        Write($"{{\"jsonrpc\":\"2.0\",\"id\":{request.Id},\"result\":{result}}}\n");

    public void Notify(string method, JsonObject parameters) =>
        Write($"{{\"jsonrpc\":\"2.0\",\"method\":\"{method}\",\"params\":{parameters.ToJsonString()}}}\n");

    void Write(string line) => output.Write(Encoding.UTF8.GetBytes(line));
}

/// <summary>Reads the fields that a message must have.</summary>
public static class JsonFields
{
    public static JsonNode Field(this JsonNode message, string name) =>
        message[name] ?? throw new InvalidDataException($"The message has no \"{name}\".");

    public static string Text(this JsonNode message, string name) => message.Field(name).GetValue<string>();
}
