using NUnit.Framework;

namespace Lib.Tests;

// Each test leaves behind what it looks for, which would hide a later mutant that fails to make it.
public class SetupTests
{
    [Test]
    public void Exports_a_variable()
    {
        Setup.Announce("LIB_MODE", "on");
        Assert.That(Environment.GetEnvironmentVariable("LIB_MODE"), Is.EqualTo("on"));
    }

    [Test]
    public void Enables_a_switch()
    {
        Setup.Enable("Lib.Fast");
        Assert.That(AppContext.TryGetSwitch("Lib.Fast", out _), Is.True);
    }

    [Test]
    public void Saves_a_file()
    {
        Setup.Save("saved.txt", "text");
        Assert.That(File.Exists("saved.txt"), Is.True);
    }

    [Test]
    public void Caches_a_file()
    {
        Setup.Cache("lib-cached.txt", "text");
        Assert.That(File.Exists(Path.Combine(Path.GetTempPath(), "lib-cached.txt")), Is.True);
    }
}
