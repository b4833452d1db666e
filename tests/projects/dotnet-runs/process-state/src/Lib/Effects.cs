using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using Newtonsoft.Json;

namespace Lib;

// Each changes the process for good, and returns its argument.
[ExcludeFromCodeCoverage]
public static class Effects
{
    public static int SetVariable(int value)
    {
        Environment.SetEnvironmentVariable("LIB_MODE", "changed");
        return value;
    }

    public static int LeaveFolder(int value)
    {
        Directory.SetCurrentDirectory("..");
        return value;
    }

    public static int SetCulture(int value)
    {
        var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        culture.NumberFormat.NegativeSign = "minus";
        CultureInfo.DefaultThreadCurrentCulture = culture;
        return value;
    }

    public static int WriteFile(int value)
    {
        File.WriteAllText(Path.Combine(AppContext.BaseDirectory, "lib.lock"), "held");
        return value;
    }

    public static int StartThread(int value)
    {
        new Thread(() =>
        {
            using var held = new Mutex(true, $"lib-{Environment.ProcessId}");
            Thread.Sleep(Timeout.Infinite);
        }) { IsBackground = true }.Start();
        return value;
    }

    public static int IndentJson(int value)
    {
        JsonConvert.DefaultSettings = () => new JsonSerializerSettings { Formatting = Formatting.Indented };
        return value;
    }
}
