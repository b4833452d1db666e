from mutaflow.languages.dotnet.build import commented_out, line_directives, without_mutants, without_stryker_comments
from mutaflow.model.program import CodeFile
from mutaflow.model.text import Text


def test_a_line_directive_becomes_a_comment_unless_a_string_holds_it():
    code = '  #line 5 "a"\r\n@"\n#line 6\n"\n#line default\n'
    string = CodeFile("", [code.index("@")], [code.rindex('"') + 1], frozenset())
    text = Text(code)
    assert (
        commented_out(text, line_directives(text, string)).value == '  //ine 5 "a"\r\n@"\n#line 6\n"\n//ine default\n'
    )


def test_a_stryker_comment_is_blanked_and_nothing_moves():
    assert without_stryker_comments(Text("// Stryker disable all\nf();")).value == "// ------- disable all\nf();"


def test_a_file_that_is_not_mutated_is_disabled_with_its_bytes_and_lines_kept():
    assert (
        without_mutants(b"\xef\xbb\xbfusing A; // caf\xe9")
        == b"\xef\xbb\xbf/* Stryker disable all */using A; // caf\xe9"
    )
    for untouched in (b"  #nullable enable\nclass A;", "class A;".encode("utf-16")):
        assert without_mutants(untouched) == untouched
