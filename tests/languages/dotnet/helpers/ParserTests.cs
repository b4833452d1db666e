using System.Text.Json.Nodes;

namespace Mutaflow.Tests;

/// <summary>The JSON that syntax/tree.py reads.</summary>
public sealed class ParserTests
{
    [Fact]
    public void Rows_are_in_preorder_with_their_number_of_children()
    {
        var expected = JsonNode.Parse("""
            {"rows": [
                ["CompilationUnit", "", 0, 9, "", 2],
                ["ClassDeclaration", "", 0, 9, "", 3],
                ["ClassKeyword", "", 0, 5, "class", -1],
                ["IdentifierToken", "", 6, 8, "A", -1],
                ["SemicolonToken", "", 8, 9, ";", -1],
                ["EndOfFileToken", "", 9, 9, "", -1]],
             "trivia": [], "error": []}
            """);
        Assert.Equal(expected!.ToJsonString(), Parser.Parse("class @A;", ""));
    }

    [Fact]
    public void Trivia_leaves_out_white_space_and_offsets_count_utf16_units() =>
        Assert.Equal(
            """[["MultiLineCommentTrivia",0,6],["SingleLineCommentTrivia",8,12]]""",
            Parse("/*😀*/\n // a")["trivia"]!.ToJsonString());

    [Theory]
    [InlineData("OTHER;ON", true)]
    [InlineData("", false)]
    public void Symbols_decide_which_code_is_active(string symbols, bool isActive)
    {
        var json = Parser.Parse("#if ON\nclass A;\n#endif", symbols);
        Assert.Equal(isActive, json.Contains("ClassDeclaration"));
        Assert.Equal(!isActive, json.Contains("DisabledTextTrivia"));
    }

    [Fact]
    public void Only_the_first_error_is_given() =>
        Assert.EndsWith(""","error":[3,"; expected"]}""", Parser.Parse("F()\nG()", ""));

    [Fact]
    public void A_literal_keeps_half_a_surrogate_pair_and_needs_no_line_break() =>
        Assert.Contains("\"\\ud800\\u000a\\u0022\\u005c\\u00e9\"", Parser.Parse("""var a = "\ud800\n\"\\é";""", ""));

    static JsonNode Parse(string text) => JsonNode.Parse(Parser.Parse(text, ""))!;
}
