using System;
using System.IO;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Mutaflow;

/// <summary>The process's standard input and output, which carry the host's messages.</summary>
static class StandardStreams
{
    // The number of FIOCLEX, which keeps a child from inheriting a descriptor.
    const uint CloseOnExecLinux = 0x5451, CloseOnExecMacOS = 0x20006601;
    const int WindowsStandardInput = -10;

    /// <summary>Takes both out of the reach of tests and their children, which get the null device instead.</summary>
    public static (Stream Input, Stream Output) Take()
    {
        var device = OperatingSystem.IsWindows() ? "NUL" : "/dev/null";
        var nothing = File.OpenHandle(device, FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite);
        var input = Replace(0, nothing.DangerousGetHandle(), FileAccess.Read);
        var output = Replace(1, nothing.DangerousGetHandle(), FileAccess.Write);
        nothing.SetHandleAsInvalid();
        Console.SetOut(TextWriter.Null);
        Console.SetError(TextWriter.Null);
        return (input, output);
    }

    static FileStream Replace(int descriptor, IntPtr substitute, FileAccess access)
    {
        IntPtr ours;
        if (OperatingSystem.IsWindows())
        {
            ours = GetStdHandle(WindowsStandardInput - descriptor);
            SetStdHandle(WindowsStandardInput - descriptor, substitute);
        }
        else
        {
            ours = (IntPtr)dup(descriptor);
            _ = dup2((int)substitute, descriptor);
            _ = ioctl((int)ours, OperatingSystem.IsLinux() ? CloseOnExecLinux : CloseOnExecMacOS);
        }
        return new FileStream(new SafeFileHandle(ours, ownsHandle: false), access, bufferSize: 0);
    }

    [DllImport("libc")] static extern int dup(int descriptor);
    [DllImport("libc")] static extern int dup2(int from, int to);
    [DllImport("libc")] static extern int ioctl(int descriptor, nuint request);
    [DllImport("kernel32")] static extern IntPtr GetStdHandle(int stream);
    [DllImport("kernel32")] static extern bool SetStdHandle(int stream, IntPtr handle);
}
