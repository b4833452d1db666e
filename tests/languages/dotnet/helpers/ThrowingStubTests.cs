using System.Reflection;

namespace Mutaflow.Tests;

/// <summary>The copy of the library in which mutated types throw.</summary>
public sealed class ThrowingStubTests
{
    static readonly Assembly Stub = Scratch.Load(ThrowingStub.Make(Samples.Original, Samples.Instrumented));

    [Theory]
    [InlineData("Sums", "Zero")]
    [InlineData("Sums+Inner", "One")]
    public void Every_method_of_a_type_with_a_mutant_throws(string type, string method) =>
        Assert.Throws<NullReferenceException>(() => Scratch.Call(Stub, type, method));

    [Fact]
    public void Other_types_work() => Assert.Equal(7, Scratch.Call(Stub, "MutantControl", "Own"));

    [Fact]
    public void Reflection_sees_the_original() => Assert.Equal(Members(Scratch.Load(Samples.Original)), Members(Stub));

    static IEnumerable<string> Members(Assembly library) =>
        library.GetTypes().SelectMany(type => type.GetMembers().Select(member => $"{type} {member}"));
}
