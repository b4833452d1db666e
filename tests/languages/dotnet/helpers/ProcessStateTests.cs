using System.Globalization;
using System.Text.RegularExpressions;

namespace Mutaflow.Tests;

/// <summary>The changes to a process that make a warm host dirty.</summary>
public sealed class ProcessStateTests
{
    [Fact]
    public void A_variable_is_noticed_when_it_is_added_changed_or_removed()
    {
        foreach (var value in new[] { "added", "changed", null })
        {
            var state = new ProcessState();
            Environment.SetEnvironmentVariable("MUTAFLOW_SAMPLE", value);
            Assert.Equal("the environment variable MUTAFLOW_SAMPLE", state.FirstChange());
        }
    }

    [Fact]
    public void The_runtimes_private_lists_are_read()
    {
        var state = new ProcessState();
        AppContext.SetSwitch("Mutaflow.Switch", true);
        Assert.Equal("the AppContext switch Mutaflow.Switch", state.FirstChange());
        state = new ProcessState();
        AppContext.SetData("Mutaflow.Value", 1);
        Assert.Equal("the AppContext value Mutaflow.Value", state.FirstChange());
    }

    [Fact]
    public void A_setting_is_noticed_until_it_is_put_back()
    {
        var root = Path.GetPathRoot(Environment.CurrentDirectory)!;
        Check("the current folder", Environment.CurrentDirectory, root, Directory.SetCurrentDirectory);
        Check("the exit code", Environment.ExitCode, 3, code => Environment.ExitCode = code);
        Check("the regular expression cache", Regex.CacheSize, 1, size => Regex.CacheSize = size);
        Check("Console.Out", Console.Out, TextWriter.Null, Console.SetOut);
        Check(
            "the default culture",
            CultureInfo.DefaultThreadCurrentCulture,
            CultureInfo.InvariantCulture,
            culture => CultureInfo.DefaultThreadCurrentCulture = culture);
    }

    static void Check<T>(string name, T usual, T other, Action<T> set)
    {
        var state = new ProcessState();
        set(other);
        var change = state.FirstChange();
        set(usual);
        Assert.Equal(name, change);
        Assert.Null(state.FirstChange());
    }
}
