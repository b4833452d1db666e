using System.Text.Json.Nodes;
using Mono.Cecil;

namespace Mutaflow.Tests;

/// <summary>Which units an edit changes. In each sample, «before|after» marks the edit.</summary>
public sealed class UnitsTests
{
    const string Usings = "using System; using System.Collections.Generic; using System.Threading.Tasks;\n";

    const string Others = """
        public static class Package
        {
            public static void Map(Delegate handler) { }
            public static void Log([System.Runtime.CompilerServices.CallerLineNumber] int line = 0) { }
        }
        public class RouteAttribute(string path) : Attribute { public string Path => path; }
        public class TestAttribute([System.Runtime.CompilerServices.CallerLineNumber] int line = 0) : Attribute
        {
            public int Line => line;
        }
        """;

    static readonly byte[] Package = Scratch.Compile("Package", Usings + Others);

    [Theory]
    [InlineData("«|public int New(int n) { Func<int> f = () => n; return f(); }» public int Old(int n) { Func<int> f = () => n; return f(); }")]
    [InlineData("«|public async Task New() => await Task.Yield();» public async Task Old() => await Task.Yield();")]
    [InlineData("«|public object New() => new { A = 1 };» public object Old() => new { B = 1 };")]
    [InlineData("«|public Func<int> New() => () => 1;» public Func<int> Old() => () => 2;")]
    [InlineData("«|public Func<int> New() => One;» public Func<int> Old() => Two; static int One() => 1; static int Two() => 2;")]
    [InlineData("«|public int[] New() => new[] { 1, 2, 3, 4 };» public int[] Old() => new[] { 5, 6, 7, 8 };")]
    [InlineData("«|public void N1(string? a) { } public void N2(string? a) { } public void N3(string? a) { }» public string Name { get; set; } = \"\"; public void Old(string a) { }")]
    [InlineData("public int Of(int n) { var «a|b» = n; Func<int> f = () => «a|b»; return f(); }")]
    [InlineData("public async Task<int> Of() { var «a|b» = 1; await Task.Yield(); return «a|b»; }")]
    [InlineData("public Func<int, int> Of() => «a => a|b => b»;")]
    [InlineData("public int Of() { return «One|Uno»(); int «One|Uno»() => 1; }")]
    [InlineData("public int Of(int n) { «var|int» sum = «n + 1|(n + 1)»; if (n > 0) «sum++;|{ sum++; }» return sum; }")]
    [InlineData("«|\n\n»[Test] public void Of() => Package.Log();")]
    [InlineData("public «string|string?» Of(«string|string?» name) => name«|!»;")]
    [InlineData("«|static int[] rows = [1];» public void Of() { }")]
    [InlineData("«|const int Unused = 1;» «private void Gone() { }|» public void Of() { }", "A.Gone()")]
    public void These_edits_change_nothing_that_is_left(string members, params string[] gone) =>
        Assert.Equal(gone, Changed($"public class A {{ {members} }}"));

    [Theory]
    [InlineData("public int One() => «1|2»; public int Two() => One();", "A.One()")]
    [InlineData("const int Fee = «0|2»; public int One() => Fee; public int Two() => 2;", "A.One()")]
    [InlineData("public Func<int>[] Of() => [() => 1, () => «2|3»];", "A.Of() / lambda 2")]
    [InlineData("public Func<Task<int>> Of() => async () => { await Task.Yield(); return «1|2»; };", "A.Of() / lambda 1")]
    [InlineData("public IEnumerable<int> Of() { yield return «1|2»; }", "A.Of()")]
    [InlineData("public Func<int> Of(int a, int b) { Func<int> both = () => a + b; return () => «a|b»; }", "A.Of(Int32, Int32) / lambda 2")]
    [InlineData("public int Of(int «a|b») => 1; public int Other() => 2;", "A.Of(Int32)")]
    [InlineData("public double Of() => «0.1|0.10000000000000002»;", "A.Of()")]
    [InlineData("public int Of(long n) => 0; «|public int Of(int n) => 2;» public int Use() => Of(1);", "A.Use()")]
    [InlineData("public object Of() => new { «A|B» = 1 };", "A.Of()")]
    [InlineData("public void Of() { try { Of(); } catch («ArgumentException|Exception») { } }", "A.Of()")]
    [InlineData("public void Of() => Package.Map((int «id|key») => 1);", "A.Of()")]
    [InlineData("«|\n»public int Of() => Line(); int Line([System.Runtime.CompilerServices.CallerLineNumber] int at = 0) => at;", "A.Of()")]
    [InlineData("«|public void OnPaid() { }» public object? Of() => typeof(A).GetMethod(\"OnPaid\"); public object Name() => typeof(A).Name;", "A.Of()")]
    [InlineData("«|public static int Gold => 1;» public int Of() => typeof(A).GetProperties().Length;", "A.Of()")]
    public void These_change_one_function(string members, string function) =>
        Assert.Equal([function], Changed($"public class A {{ {members} }}"));

    [Theory]
    [InlineData("public enum A { «One, Two|Two, One» }")]
    [InlineData("public class B; public class A «|: B» { }")]
    [InlineData("public class A { «|public override int GetHashCode() => 2;» }")]
    [InlineData("public interface I { int Of() => 0; } public class A : I { «|public int Of() => 2;» }")]
    [InlineData("public class A { «|public int Size => 2;» }")]
    [InlineData("public class A { public «string|string?» Name { get; set; } = \"\"; }")]
    [InlineData("public class A { «|public const int Fee = 2;» }")]
    [InlineData("public class A { «public void Of() { }|» }")]
    [InlineData("public class A : Exception { public void Of(«string|string?» name) { } }")]
    [InlineData("public interface A { int Of(int fee = «0|2»); }")]
    [InlineData("«|[Route(\"/\")]» public class A;")]
    public void These_change_the_type(string source) => Assert.Contains("A", Changed(source));

    [Fact]
    public void An_edit_to_an_attribute_changes_the_assembly_and_a_new_declaration_does_not()
    {
        Assert.Contains("Lib", Changed("public class A { [Route(\"«/a|/b»\")] public void Of() { } }"));
        Assert.Empty(Changed("public class A { «|[Route(\"/a\")] public void Of() { }» } «|[Route(\"/b\")] public class B;»"));
    }

    [Fact]
    public void A_test_may_come_go_or_get_other_rows_and_change_only_itself()
    {
        const string Source = """
            «[Route("gone")] public class Gone { [Test] public void One() { } }|»
            public class A { «[Test] public void Old() { }|[Test] public void New() { }» [Route("«1|2»")] public void Rows() { } }
            """;
        Assert.Equal(["Gone", "Gone.One()", "Gone..ctor()", "A.Old()", "A.Rows()"], Changed(Source, holdsTests: true).OrderBy(name => name[0] == 'A'));
    }

    [Fact]
    public void A_method_with_an_attribute_is_marked_in_a_test_project()
    {
        var units = Described("public class A { [Test] public void Hook() { } public void Rows() { } }", holdsTests: true);
        Assert.Equal((true, false), ((bool)units["A.Hook()"].Field("is_marked"), (bool)units["A.Rows()"].Field("is_marked")));
    }

    [Fact]
    public void The_code_that_registers_TUnits_tests_changes_no_unit()
    {
        const string Source = """
            namespace TUnit.Generated;
            static class Source { static readonly int[] Entries = [«1|1, 2»]; static int Invoke() => Entries[«0|1»]; }
            """;
        Assert.Empty(Changed(Source, holdsTests: true));
    }

    [Fact]
    public void A_version_is_no_part_of_any_unit() =>
        Assert.Empty(Changed("[assembly: System.Reflection.AssemblyInformationalVersion(\"«1.0+abc|1.1+def»\")] public class A;"));

    [Fact]
    public void A_function_needs_the_types_that_it_names_and_a_type_those_that_a_serialiser_would_walk()
    {
        var units = Described("public class A { public B? Next { get; } public static object Of() => typeof(C); } public class B; public class C;");
        Assert.Equal(["Lib: B", "Lib"], Texts(units["A"], "needs"));
        Assert.Equal(["Lib: C", "Lib: A"], Texts(units["A.Of()"], "needs"));
    }

    [Fact]
    public void Static_initialisers_reach_those_who_use_a_static_field_and_a_static_constructor_reaches_all()
    {
        var units = Described("public class A { static int n = 1; public int Of() => n; } public class B { static B() { } }");
        Assert.Equal(["Lib: A..cctor()"], Texts(units["A, its statics"], "needs"));
        Assert.Contains("Lib: A, its statics", Texts(units["A.Of()"], "needs"));
        Assert.Equal(["Lib"], Texts(units["A"], "needs"));
        Assert.Equal(["Lib", "Lib: B, its statics"], Texts(units["B"], "needs"));
    }

    [Fact]
    public void A_function_says_what_it_reflects_on()
    {
        var units = Described("public class A { public object Types() => GetType().Assembly.GetTypes(); public object Name() => GetType().Name; }");
        string[] flags = ["takes_an_assembly", "lists_declarations"];
        Assert.All(flags, flag => Assert.Equal((true, false), ((bool)units["A.Types()"].Field(flag), (bool)units["A.Name()"].Field(flag))));

        units = Described("public class A { public object? Run() => GetType().GetMethods()[0].Invoke(this, null); public object Types() => GetType().GetNestedTypes(); }");
        flags = ["lists_methods", "runs_what_it_finds"];
        Assert.All(flags, flag => Assert.Equal((true, false), ((bool)units["A.Run()"].Field(flag), (bool)units["A.Types()"].Field(flag))));
    }

    [Fact]
    public void State_is_a_static_field_and_no_cache_of_the_compilers()
    {
        var unit = Described("public class A { static int n; public Func<int> Of() { Environment.ExitCode = n++; return () => 1; } }")["A.Of()"];
        Assert.Equal(["Lib: A.n"], Texts(unit, "state"));
        Assert.Equal(["System.Environment"], Texts(unit, "sets_statics"));
    }

    [Fact]
    public void A_setter_assigns_its_field_and_an_initialiser_does_not()
    {
        var units = Described("public class A { static int n = 1; public void Set() => n = 2; public int Get() => n; }");
        Assert.Equal(["Lib: A.n"], Texts(units["A.Set()"], "assigns"));
        Assert.Empty(Texts(units["A.Get()"], "assigns").Concat(Texts(units["A..cctor()"], "assigns")));
    }

    [Theory]
    [InlineData("public interface I; public class A «|: I»;", true)]
    [InlineData("public «abstract|» class A;", true)]
    [InlineData("public class A { «|public int Size => 2;» }", false)]
    public void The_head_of_a_type_is_what_a_scan_selects_it_by(string source, bool changes) =>
        Assert.Equal(changes, Described(Side(source, 1))["A"].Text("head") != Described(Side(source, 2))["A"].Text("head"));

    [Fact]
    public void A_fixture_is_state_and_a_test_classs_own_is_so_for_that_class_alone()
    {
        const string Source = """
            public class Own; public class Shared; public interface IFixture<T>;
            public class A(Own own, Shared shared) : IFixture<Own> { [Test] public object Of() => (own, shared); }
            public class Factory : Exception;
            public class B(Factory factory) : IFixture<Factory> { [Test] public object Of() => factory; }
            public class Builder(Shared shared) { public object Of() => shared; }
            """;
        var units = Described(Source, holdsTests: true);
        Assert.Equal(["Lib: Shared", "Lib: Own of Lib: A"], Texts(units["A..ctor(Own, Shared)"], "state"));
        Assert.Empty(Texts(units["B..ctor(Factory)"], "state"));
        Assert.Empty(Texts(units["Builder..ctor(Shared)"], "state"));
    }

    [Fact]
    public void Mutants_count_by_their_ranks_in_code_and_in_expression_trees()
    {
        const string Source = """
            public static class A
            {
                public static int Of(int n) => Switch.On(«1|300») ? 0 : Switch.On(«2|301») ? -n : n;
                public static System.Linq.Expressions.Expression<Func<int, int>> Tree() => n => Switch.On(«3|302») ? 0 : n;
            }
            public static class Switch { public static bool On(int id) => false; }
            """;
        Assert.Empty(Changed(Source));
        var units = Described(Side(Source, 2));
        Assert.Equal("[300,301]", units["A.Of(Int32)"].Field("mutants").ToJsonString());
        Assert.Equal("[302]", units["A.Tree()"].Field("mutants").ToJsonString());
    }

    /// <summary>The units that are gone or differ, as core/changes.py would say before it follows their needs.</summary>
    static List<string> Changed(string source, bool holdsTests = false)
    {
        var (before, after) = (Described(Side(source, 1), holdsTests), Described(Side(source, 2), holdsTests));
        bool Differs(JsonNode unit, JsonNode? now) =>
            now == null || unit.Text("hash") != now.Text("hash") || Texts(unit, "members").Except(Texts(now, "members")).Any();
        return [.. before.Where(unit => Differs(unit.Value, after.GetValueOrDefault(unit.Key))).Select(unit => unit.Key)];
    }

    static string Side(string source, int side) =>
        string.Concat(source.Split('«').Select(part => part.Contains('»') ? part.Split('»')[0].Split('|')[side - 1] + part.Split('»')[1] : part));

    static Dictionary<string, JsonNode> Described(string source, bool holdsTests = false)
    {
        using var scratch = new Scratch();
        using var resolver = new DefaultAssemblyResolver();
        resolver.AddSearchDirectory(scratch.Folder);
        string[] libraries = [scratch.Write("Package.dll", Package), typeof(System.Linq.Expressions.Expression).Assembly.Location];
        var image = Scratch.Compile("Lib", $"#nullable enable\n{Usings}{source}", libraries);
        using var module = RewriterServer.Read(scratch.Write("Lib.dll", image), resolver);
        if (module.GetType("Switch") is { } stryker) stryker.Methods[0].Name = Globals.Prefix + "IsActive";
        var functions = new Functions(module);
        var units = new Units(functions, new Places(functions), new Project(new HashSet<string> { "Lib" }, scratch.Folder, holdsTests));
        return units.Describe().Field("units").AsArray().ToDictionary(unit => unit!.Text("name").Replace("Lib: ", ""), unit => unit!);
    }

    static string[] Texts(JsonNode unit, string name) => [.. (unit[name]?.AsArray() ?? []).Select(text => (string)text!)];
}
