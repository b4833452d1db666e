using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>The recompiler and the binder, through the messages that Python sends.</summary>
public sealed class RoslynServerTests : IDisposable
{
    const string Name = "src/Till.cs";
    const string Source = """
        namespace Shop;
        public enum Size { Small, Tiny = Small, Large }
        public class Till
        {
            static readonly int Rate = 10;
            int count = 20;
            public static int Add(int a, int b) => a + b;
            long Wide => 30;
            System.Func<int> Later() => () => 40;
            Size Pick() => Size.Small;
            Size Last() => Size.Large;
            void Check(bool ok, [System.Runtime.CompilerServices.CallerArgumentExpression("ok")] string text = "") { }
            void Use() => Check(count > Rate);
            class Drawer<T> { int Open() => 50; }
        }
        """;

    readonly Scratch scratch = new();
    readonly RoslynServer server = new();

    public RoslynServerTests()
    {
        scratch.Write(Name, Encoding.UTF8.GetBytes(Source));
        var arguments = scratch.PathOf("arguments");
        File.WriteAllLines(arguments, ["/target:library", "/warnaserror+", $"/r:\"{Scratch.CoreLibrary}\"", "Till.cs"]);
        Ask("load", new { arguments, folder = scratch.PathOf("src"), root = scratch.Folder });
    }

    public void Dispose() => scratch.Dispose();

    [Theory]
    [InlineData("a + b", "Shop.Till", "Add")]
    [InlineData("10", "Shop.Till", "")]
    [InlineData("20", "Shop.Till", ".ctor")]
    [InlineData("30", "Shop.Till", "get_Wide")]
    [InlineData("40", "Shop.Till", "Later")]
    [InlineData("50", "Shop.Till/Drawer`1", "Open")]
    public void A_check_names_the_compiled_member_that_holds_the_mutant(string old, string type, string method)
    {
        var result = Ask("check", new { mutant = MutantOf(Replace(old, "0")) })!;
        Assert.Empty(result.Field("errors").AsArray());
        Assert.Equal((type, method), (result.Text("type"), result.Text("method")));
    }

    [Theory]
    [InlineData("\"text\"", "CS0029: ")]
    [InlineData("a +", "CS1525: ")]
    public void A_check_gives_the_errors_of_syntax_and_of_types(string replacement, string code)
    {
        var errors = Ask("check", new { mutant = MutantOf(Replace("a + b", replacement)) })!.Field("errors");
        Assert.StartsWith(code, (string?)Assert.Single(errors.AsArray()));
    }

    [Fact]
    public void A_file_that_the_build_leaves_out_has_no_valid_mutant_and_no_facts()
    {
        var result = Ask("check", new { mutant = new { file = "src/Other.cs", edits = new[] { Replace("10", "0") } } });
        Assert.Equal("[\"the build leaves this file out\"]", result!.Field("errors").ToJsonString());
        Assert.Empty(Bind(Question("10", file: "src/Other.cs"))[0]!.Field("rows").AsArray());
    }

    [Fact]
    public void Edits_use_the_offsets_of_the_unedited_text_and_do_not_last()
    {
        Assert.Equal(50, AddIn(MutantOf(Replace("a + b", "(a + b)"), Insert(after: "a + b", " * 10"))));
        Assert.Equal(5, AddIn(null));
    }

    [Fact]
    public void A_warning_does_not_stop_a_mutant_even_where_warnings_are_errors() =>
        Assert.Equal(1, AddIn(MutantOf(Replace("=> a + b;", "{ return 1; return 2; }"))));

    [Fact]
    public void A_mutant_that_does_not_compile_gives_its_errors()
    {
        var errors = Ask("emit", new { mutant = MutantOf(Replace("10", "x")), output = scratch.PathOf("out.dll") })!;
        Assert.StartsWith("CS0103: ", (string?)Assert.Single(errors.AsArray()));
    }

    [Fact]
    public void The_errors_of_the_whole_project_have_a_file_and_an_offset()
    {
        var texts = new Dictionary<string, string> { [Name] = "class A { int n = x; }" };
        var error = Assert.Single(Ask("errors", new { texts })!.AsArray())!;
        Assert.Equal((Name, 18), ((string?)error[0], (int)error[1]!));
    }

    [Theory]
    [InlineData("30", 0, "int")]
    [InlineData("30", 1, "long")]
    [InlineData("30", 6, "30")]
    [InlineData("Check(count > Rate)", 3, "Shop.Till.Check")]
    [InlineData("Check(count > Rate)", 5, "count > Rate")]
    [InlineData("Size.Small", 8, "Large")]
    [InlineData("Size.Large", 8, "Small")]
    public void A_fact_has_its_fields_in_the_order_that_python_reads(string expression, int field, string expected) =>
        Assert.Equal(expected, (string?)FactOf(expression)[field]);

    [Fact]
    public void Traits_say_what_a_name_is() =>
        Assert.Equal("""["field","const","as-enum"]""", FactOf("Size.Small")[7]!.ToJsonString());

    [Fact]
    public void Rows_lie_around_the_probe_or_inside_it()
    {
        var answers = Bind(Question("a + b"), Question("a + b", inwards: true));
        Assert.Equal(["MethodDeclaration", "ArrowExpressionClause", "AddExpression"], Kinds(answers[0], "rows")[^3..]);
        Assert.Equal(["IdentifierToken", "PlusToken", "IdentifierToken"], Kinds(answers[0], "tokens"));
        Assert.Equal(["AddExpression", "IdentifierName", "IdentifierName"], Kinds(answers[1], "rows"));
        Assert.Empty(Kinds(answers[1], "tokens"));
    }

    [Fact]
    public void Each_question_has_its_own_edits()
    {
        var answers = Bind(Question("a + b", edits: [Replace("a + b", "a + c")]), Question("a + b"));
        Assert.Equal([1, 0], answers.Select(answer => answer!.Field("errors").AsArray().Count));
    }

    static int At(string text) => Source.IndexOf(text, StringComparison.Ordinal);

    static object Replace(string old, string text) => new { start = At(old), end = At(old) + old.Length, text };

    static object Insert(string after, string text) =>
        new { start = At(after) + after.Length, end = At(after) + after.Length, text };

    static object MutantOf(params object[] edits) => new { file = Name, edits };

    static object Question(string code, bool inwards = false, object[]? edits = null, string file = Name)
    {
        var probe = new { start = At(code), end = At(code) + code.Length };
        return new { file, edits = edits ?? [], member = probe, probe, inwards };
    }

    static string[] Kinds(JsonNode? answer, string list) =>
        [.. answer!.Field(list).AsArray().Select(row => (string)row![0]!)];

    JsonNode? Ask(string method, object parameters) =>
        JsonNode.Parse(server.Handle(method, JsonSerializer.SerializeToNode(parameters)!));

    JsonArray Bind(params object[] questions) => Ask("bind", new { questions, threads = 2 })!.AsArray();

    JsonNode FactOf(string expression) => Bind(Question(expression))[0]!.Field("rows").AsArray().Last()![3]!;

    /// <summary>Compiles the mutant, and adds 3 and 2 with it.</summary>
    object? AddIn(object? mutant)
    {
        var output = scratch.PathOf("out.dll");
        Assert.Equal("[]", Ask("emit", new { mutant, output })!.ToJsonString());
        return Scratch.Call(Scratch.Load(File.ReadAllBytes(output)), "Shop.Till", "Add", 3, 2);
    }
}
