using System.ComponentModel;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Lib.Tests;

// What each framework's tests do, free of any framework.
public static class Checks
{
    private static int doors;

    public static void A_child_process_with_no_environment_adds_three()
    {
        var dotnet = Path.Combine(Environment.GetEnvironmentVariable("DOTNET_ROOT"), "dotnet");
        var start = new ProcessStartInfo(dotnet, [Path.Combine(AppContext.BaseDirectory, "Lib.dll"), "6"]) { RedirectStandardOutput = true };
        start.Environment.Clear();
        start.Environment["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1";
        start.Environment["DOTNET_LTTNG"] = "0";
        using var child = Process.Start(start);
        Require(child.StandardOutput.ReadToEnd() == "9");
    }

    public static void A_copy_from_a_stream_adds_four() => Require(Call(Path.Combine(AppContext.BaseDirectory, "Lib.dll"), "InAPlugin") == 5);

    public static void The_copy_in_the_projects_own_folder_adds_five() =>
        Require(Call(InProject("../../src/Lib/bin/Debug/net10.0/Lib.dll"), "InTheProjectsOwnFolder") == 6);

    public static void Step_1_buys() => Shop.Buy(5);

    public static void Step_2_finds_the_total() => Require(Shop.Total == 5);

    public static void A_door_opens() => doors = Shop.Opened(0);

    public static void The_tear_down_counts_the_doors() => Require(doors == 1);

    public static void A_static_rate_is_added() => Require(Shop.Converted(0) > 0);

    public static void The_run_settings_name_the_region() => Require(Environment.GetEnvironmentVariable("REGION") == "eu" && Shop.InRegion(1) == 7);

    // The file of an earlier run would hide a mutant that writes none.
    public static void A_file_is_saved_in_the_project()
    {
        Shop.Save(InProject("saved.txt"));
        Require(File.Exists(InProject("saved.txt")));
    }

    // The lock that a mutant leaves, or another worker holds, would fail every later run.
    public static void A_lock_is_taken_and_an_input_is_used_up()
    {
        new FileStream(InProject("job.lock"), FileMode.CreateNew).Dispose();
        File.Move(InProject("input.txt"), Path.Combine(Path.GetTempPath(), $"{Guid.NewGuid()}.txt"));
        Shop.Release(InProject("job.lock"));
        Shop.Unchecked(1);
    }

    // The registration of an earlier run outlives a reload.
    public static void An_attribute_is_registered()
    {
        Shop.Register(typeof(Version), new DesignerCategoryAttribute("shop"));
        Require(TypeDescriptor.GetAttributes(typeof(Version)).OfType<DesignerCategoryAttribute>().Any());
    }

    public static void A_visit_is_counted()
    {
        Shop.Visit();
        Require(Shop.Visits > 0);
    }

    public static void The_library_has_no_foreign_type() => Require(typeof(Shop).Assembly.GetTypes().All(type => type.Namespace == "Lib"));

    private static int Call(string library, string method)
    {
        using var file = File.OpenRead(library);
        return (int)new AssemblyLoadContext("plugin").LoadFromStream(file).GetType("Lib.Shop").GetMethod(method).Invoke(null, [1]);
    }

    private static string InProject(string path) => Path.GetFullPath($"../../../{path}", AppContext.BaseDirectory);

    private static void Require(bool holds, [CallerMemberName] string check = "")
    {
        if (!holds) throw new InvalidOperationException($"not so: {check}");
    }
}
