using System.Reflection;

namespace Mutaflow.Tests;

/// <summary>What a new load context resets, and what it reports that it cannot.</summary>
public sealed class FreshLoadContextTests
{
    [Fact]
    public void Each_context_has_its_own_statics()
    {
        using var scratch = new Scratch();
        var image = Scratch.Compile("Counter", "public class C { static int n; public static int Next() => ++n; }");
        var reloaded = new Dictionary<string, string> { ["Counter"] = scratch.Write("Counter.dll", image) };
        static object? Next(FreshLoadContext context)
        {
            object? number = null;
            context.Run(() => number = Scratch.Call(Assembly.Load("Counter"), "C", "Next"));
            return number;
        }
        FreshLoadContext first = new(reloaded), second = new(reloaded);
        Assert.Equal([1, 2, 1], new[] { Next(first), Next(first), Next(second) });
        Assert.Null(second.LeftBehind());
    }

    [Fact]
    public void A_thread_that_is_left_running_is_reported()
    {
        using ManualResetEventSlim hasStarted = new(), mayEnd = new();
        var thread = new Thread(() =>
        {
            hasStarted.Set();
            mayEnd.Wait();
        });
        var context = new FreshLoadContext([]);
        context.Run(thread.Start);
        hasStarted.Wait();
        var leftBehind = context.LeftBehind();
        mayEnd.Set();
        thread.Join();
        Assert.Equal("a thread left running", leftBehind);
    }

    [Fact]
    public void Work_that_wakes_in_a_later_run_is_stale()
    {
        ExecutionContext? pending = null;
        new FreshLoadContext([]).Run(() => pending = ExecutionContext.Capture());
        new FreshLoadContext([]).Run(() => { });
        Assert.False(FreshLoadContext.StaleCodeRan);
        ExecutionContext.Run(pending!, _ => { }, null);
        Assert.True(FreshLoadContext.StaleCodeRan);
    }

    [Fact]
    public void An_assembly_that_escaped_into_the_default_context_is_reported() =>
        Assert.Equal(
            "Helpers.Tests, loaded for the whole process",
            new FreshLoadContext(new() { ["Helpers.Tests"] = "" }).LeftBehind());

    [Fact]
    public void Packages_are_reloaded_but_not_the_host_the_framework_or_the_platform()
    {
        var names = FreshLoadContext.AssembliesToReload(new HashSet<string> { "xunit.core" }).Keys.ToList();
        Assert.Contains("Helpers.Tests", names);
        Assert.Contains("Mono.Cecil", names);
        string[] shared = ["xunit.core", "WarmHost", "System.Linq", "Microsoft.VisualStudio.TestPlatform.ObjectModel"];
        Assert.Empty(names.Intersect(shared));
    }
}
