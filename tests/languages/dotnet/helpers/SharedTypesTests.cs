namespace Mutaflow.Tests;

/// <summary>The types that reloaded code names outside itself.</summary>
public sealed class SharedTypesTests : IDisposable
{
    readonly Scratch scratch = new();

    [Fact]
    public void Those_of_a_reloaded_assembly_count_and_its_own_do_not()
    {
        var source = "class Tests { Xunit.FactAttribute Fact; object Domain() => System.AppDomain.CurrentDomain; }";
        var tests = scratch.Write("Tests.dll", Scratch.Compile("Tests", source, typeof(FactAttribute)));
        var other = scratch.Write("Other.dll", Scratch.Compile("Other", "class Other { System.Random Dice; }"));
        var framework = typeof(FactAttribute).Assembly.GetName().Name!;

        var whenShared = SharedTypes.NamedBy(tests, new Dictionary<string, string> { ["Unused"] = other });
        var whenReloaded = SharedTypes.NamedBy(tests, new Dictionary<string, string> { [framework] = other });

        Assert.Equal(["System.AppDomain", "Xunit.FactAttribute"], whenShared.Where(IsOfInterest));
        Assert.Equal(["System.AppDomain", "System.Random"], whenReloaded.Where(IsOfInterest));
    }

    [Fact]
    public void A_call_of_native_code_counts()
    {
        var source = "class C { [System.Runtime.InteropServices.DllImport(\"c\")] static extern int umask(int mask); }";
        var tests = scratch.Write("Tests.dll", Scratch.Compile("Tests", source));

        Assert.Contains("<native code>", SharedTypes.NamedBy(tests, new Dictionary<string, string>()));
    }

    public void Dispose() => scratch.Dispose();

    static bool IsOfInterest(string name) => name is "System.AppDomain" or "System.Random" or "Xunit.FactAttribute";
}
