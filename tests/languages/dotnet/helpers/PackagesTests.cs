using System.Reflection;

namespace Mutaflow.Tests;

/// <summary>Which assemblies a reload takes from the first context.</summary>
public sealed class PackagesTests
{
    [Fact]
    public void A_package_is_kept_unless_it_refers_to_the_users_code()
    {
        using var scratch = new Scratch();
        var paths = new Dictionary<string, string>();
        void Add(string name, string members = "")
        {
            var source = $"public class {name} {{ static int n; public static int Next() => ++n; {members} }}";
            paths[name] = scratch.Write($"{name}.dll", Scratch.Compile(name, source, paths.Values.ToList()));
        }
        static object?[] Next(FreshLoadContext context)
        {
            object?[] numbers = [];
            string[] names = ["Orm", "App", "Plugin"];
            context.Run(() => numbers = [.. names.Select(name => Scratch.Call(Assembly.Load(name), name, "Next"))]);
            return numbers;
        }
        Add("Orm");
        Add("App", "public Orm Uses;");
        Add("Plugin", "public App Uses;");
        var first = new FreshLoadContext(paths);
        var packages = new Packages(first, paths, name => name == "App");
        Assert.Equal([1, 1, 1], Next(first));
        Assert.Equal([2, 1, 1], Next(new FreshLoadContext(paths, kept: packages)));
        Assert.Equal([paths["Orm"]], packages.Loaded);
    }
}
