// JSON lines over the standard streams, which are first taken out of the tests' reach.
using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Json.Nodes;
using Microsoft.Win32.SafeHandles;

namespace Mutaflow;

sealed class Channel
{
    readonly StreamReader input;
    readonly Stream output;

    public Channel()
    {
        var nothing = File.OpenHandle(OperatingSystem.IsWindows() ? "NUL" : "/dev/null", FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite);
        input = new StreamReader(Take(0, nothing.DangerousGetHandle(), FileAccess.Read));
        output = Take(1, nothing.DangerousGetHandle(), FileAccess.Write);
        nothing.SetHandleAsInvalid();
        Console.SetOut(TextWriter.Null);
        Console.SetError(TextWriter.Null);
    }

    public JsonNode Read() => input.ReadLine() is { } line ? JsonNode.Parse(line) : null;

    public void Write(JsonObject message) => output.Write(Encoding.UTF8.GetBytes(message.ToJsonString() + "\n"));

    static Stream Take(int stream, IntPtr substitute, FileAccess access)
    {
        IntPtr ours;
        if (OperatingSystem.IsWindows())
        {
            ours = GetStdHandle(-10 - stream);
            SetStdHandle(-10 - stream, substitute);
        }
        else
        {
            ours = (IntPtr)dup(stream);
            dup2((int)substitute, stream);
            ioctl((int)ours, OperatingSystem.IsLinux() ? 0x5451u : 0x20006601u); // FIOCLEX: no child inherits it
        }
        return new FileStream(new SafeFileHandle(ours, ownsHandle: false), access, bufferSize: 0);
    }

    [DllImport("libc")] static extern int dup(int descriptor);
    [DllImport("libc")] static extern int dup2(int from, int to);
    [DllImport("libc")] static extern int ioctl(int descriptor, nuint request);
    [DllImport("kernel32")] static extern IntPtr GetStdHandle(int stream);
    [DllImport("kernel32")] static extern bool SetStdHandle(int stream, IntPtr handle);
}
