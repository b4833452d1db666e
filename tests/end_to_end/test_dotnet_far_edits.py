"""An edit to C# costs what it reaches, and reaches even a verdict whose code does not name it.

Each area adds a fee to a price. While the fee is 0, the mutant that subtracts it survives. The edit, marked
«before|after», makes it 2. One area has no edit, and nor has the small application beside them.

Before that come the edits marked ⟦before|after⟧, most of which reach nothing.
"""

import re

import cases
import pytest
from driving import PROJECTS, Project

pytestmark = pytest.mark.engine


def _fee(expression):
    top = 'static string Top => AppContext.BaseDirectory + "../../../../../";'
    return f"public static class Fee {{ {top} public static int Of() => {expression}; }}"


IN_THE_LIBRARY = {
    "Unedited": ("Fee.Of()", "public static class Fee { public static int Of() => 0; }"),
    "Conversion": ("new Fee()", "public struct Fee { public static implicit operator int(Fee fee) => «0|2»; }"),
    "Override": (
        "EqualityComparer<object>.Default.GetHashCode(new Fee())",
        "public class Fee { public override int GetHashCode() => «0|2»; }",
    ),
    "EnumOrder": ("(int)Fee.Usual", "public enum Fee { «Usual, Low, High|Low, High, Usual» }"),
    "Overload": (
        "Fee.Of(1)",
        "public static class Fee { public static int Of(long n) => 0; «|public static int Of(int n) => 2;» }",
    ),
    "Extension": (
        "new Fee().Of()",
        "public class Fee { «|public int Of() => 2;» }"
        "public static class Fees { public static int Of(this Fee f) => 0; }",
    ),
    "StaticConstructor": (
        "Fee.Value",
        "public static class Fee { public static readonly int Value; static Fee() => Value = «0|2»; }",
    ),
    "Injection": (
        "Wiring.Fee.Amount()",
        "public interface IFee { int Amount(); } public class Flat : IFee { int IFee.Amount() => «0|2»; }"
        "public static class Wiring { public static IFee Fee => new Flat(); }",
    ),
    "Disposal": (
        "Till.Close(new Fee())",
        "public class Fee : IDisposable { public int Paid; public void Dispose() => Paid = «0|2»; }"
        "public static class Till { public static int Close(Fee fee) { using (fee) { } return fee.Paid; } }",
    ),
    "Enumerator": (
        "Till.Head(new Fee())",
        "public class Fee { public IEnumerator<int> GetEnumerator() => Enumerable.Repeat(«0|2», 1).GetEnumerator(); }"
        "public static class Till { public static int Head(Fee fee) { foreach (var n in fee) return n; return 0; } }",
    ),
    "Attributes": (
        "((RateAttribute)Attribute.GetCustomAttribute(typeof(Fee), typeof(RateAttribute))!).Rate",
        "public class RateAttribute(int rate) : Attribute { public int Rate => rate; } [Rate(«0|2»)] public class Fee;",
    ),
    "Directive": (
        "Fee.Value",
        "public static class Fee {\n#if «PAID|!PAID»\npublic const int Value = 2;\n"
        "#else\npublic const int Value = 0;\n#endif\n}",
    ),
    "BaseClass": (
        "new Fee().Of()",
        "public class Free { public int Of() => 0; } public class Paid { public int Of() => 2; }"
        "public class Fee : «Free|Paid»;",
    ),
    "Alias": (
        "Fee.Of()",
        "using Chosen = Lib.Alias.«Free|Paid»; public class Free { public const int N = 0; }"
        "public class Paid { public const int N = 2; } public static class Fee { public static int Of() => Chosen.N; }",
    ),
    "OtherProject": ("Rates.Table.Fee()", ""),
    "ProjectUsing": (
        "Chosen.Of()",
        "public class Free { public static int Of() => 0; } public class Paid { public static int Of() => 2; }",
    ),
    "Generator": (
        "Fee.Of()",
        "using System.Text.RegularExpressions; public static partial class Fee {"
        '[GeneratedRegex("«a|b»")] private static partial Regex Paid();'
        'public static int Of() => 2 * Paid().Count("b"); }',
    ),
    "Reflection": (
        "Till.Ask()",
        "public class Fee { public static int Of() => «0|2»; }"
        "public class Till { public static int Ask() => "
        '(int)Type.GetType("Lib.Reflection.Fee").GetMethod("Of").Invoke(null, null); }',
    ),
    "Serialiser": (
        "Till.Ask()",
        "public class Order { public Line Line { get; } = new(); }"
        'public class Line { [System.Text.Json.Serialization.JsonPropertyName("«a|abc»")] public int N => 0; }'
        "public class Till { public static int Ask() => "
        "System.Text.Json.JsonSerializer.Serialize(new Order()).Length - 16; }",
    ),
    "Variable": (
        "Fee.Of()",
        "public static class Fee { public static int Of() => "
        'int.Parse(Environment.GetEnvironmentVariable("FEE") ?? "0"); }',
    ),
    "DocComment": (
        "Fee.Of()",
        "/// <example>«0|2»</example>\n"
        "public static class Fee { public static int Of() => (int)System.Xml.Linq.XDocument"
        '.Load(Path.Combine(AppContext.BaseDirectory, "Lib.xml")).Descendants("example").Single(); }',
    ),
    "FileInTheTree": ("Fee.Of()", _fee('int.Parse(File.ReadAllText(Top + "docs/fee.txt"))')),
    "AbsentFile": ("Fee.Of()", _fee('File.Exists(Top + "flags/paid") ? 2 : 0')),
    "Listing": ("Fee.Of()", _fee('2 * Directory.GetFiles(Top + "tariffs").Length - 2')),
}
IN_THE_TESTS = {
    "Fixture": "public class Fees { public int Fee = «0|2»; } public class Tests(Fees fees) : IClassFixture<Fees> {"
    " [Fact] public void Adds() => Assert.True(Price.Total(10, fees.Fee) >= 10); }",
    "BaseSetUp": "public abstract class Base { protected int Fee; protected Base() { Fee = «0|2»; } }"
    "public class Tests : Base { [Fact] public void Adds() => Assert.True(Price.Total(10, Fee) >= 10); }",
    "Rows": "public class Tests { public static TheoryData<int[]> Fees => [new[] { «0|2» }];"
    '[Theory, MemberData("Fees")] public void Adds(int[] fee) => Assert.True(Price.Total(10, fee[0]) >= 10); }',
    "StateOfAnother": "public class First { public static int Fee; [Fact] public void Sets() => Fee = «0|2»; }"
    "public class Then { [Fact] public void Adds() => Assert.True(Price.Total(10, First.Fee) >= 10); }",
}

AREAS = [*IN_THE_LIBRARY, *IN_THE_TESTS]

APPLICATION = {
    "src/Lib/App/Price.cs": """namespace Lib.App;
        public static class Routes
        {
            ⟦|public static Func<int, int> Unused(int by) => n => n - by;⟧
            public static Func<int, int>[] All() => [n => n + ⟦1|2 / 2⟧, n => n * 3];
            public static int Half(int n) { ⟦var whole = n; return whole / 2;|int all = (n); return all / 2;⟧ }
        }""",
    "src/Lib/App/Host.cs": """namespace Lib.App;
        public interface IHandler { int Handle(int n); }
        public class Halving : IHandler { public int Handle(int n) => Routes.Half(n); }
        ⟦|public class Unused { public int Handle(int n) => n; }⟧
        public static class Host
        {
            public static IEnumerable<T> Scan<T>() => typeof(T).Assembly.GetTypes()
                .Where(type => type.GetInterfaces().Contains(typeof(T)))
                .Select(type => (T)Activator.CreateInstance(type));
        }""",
    "tests/Lib.Tests/App.cs": """using Xunit;
        namespace Lib.App;
        public class RouteTests
        {
            ⟦|[Fact] public void Adds_up() => Assert.Equal(2, new Func<int>(() => 1 + 1)());⟧
            [Fact] public void Raises() => Assert.Equal(7, Routes.All()[0](6));
            [Fact] public void Triples() => Assert.Equal(18, Routes.All()[1](6));
            [Fact] public void Halves() => Assert.Equal([3], Host.Scan<IHandler>().Select(each => each.Handle(6)));
        }
        ⟦|public class NewTests { [Theory, InlineData(1)] public void Adds_up(int n) => Assert.Equal(2, n + 1); }⟧""",
    "src/Lib/Scanning/Price.cs": """namespace Lib.Scanning;
        public static class Price { public static int Total(int price) => price + Fees.All(); }""",
    "src/Lib/Scanning/Fee.cs": """namespace Lib.Scanning;
        public interface IFee { int Amount(); }
        ⟦|public class Flat : IFee { public int Amount() => 2; }⟧
        public static class Fees { public static int All() => App.Host.Scan<IFee>().Sum(fee => fee.Amount()); }""",
    "tests/Lib.Tests/Scanning.cs": """namespace Lib.Scanning;
        public class Tests { [Xunit.Fact] public void Adds() => Xunit.Assert.True(Price.Total(10) >= 10); }""",
    "src/Lib/Dockerfile": "FROM ⟦one|other⟧",
    "src/Lib/Properties/launchSettings.json": '{"profiles": {"⟦one|other⟧": {}}}',
    ".editorconfig": "[*.cs]\nindent_size = ⟦2|4⟧",
}
_LIBRARY_SETTINGS = """⟦|<!-- a comment -->⟧
    <PropertyGroup><GenerateDocumentationFile>true</GenerateDocumentationFile></PropertyGroup>
    <ItemGroup>
      <ProjectReference Include="../Rates/Rates.csproj" />
      <Using Include="Lib.ProjectUsing.«Free|Paid»" Alias="Chosen" />
    </ItemGroup>
  </Project>"""


def files():
    def price(area, rest):
        return f"namespace Lib.{area};\npublic static class Price {{ public static int Total({rest}; }}\n"

    for area, (fee, code) in IN_THE_LIBRARY.items():
        yield f"src/Lib/{area}/Fee.cs", f"namespace Lib.{area};\n{code}\n"
        yield f"src/Lib/{area}/Price.cs", price(area, f"int price) => price + {fee}")
        test = "public class Tests { [Fact] public void Adds() => Assert.True(Price.Total(10) >= 10); }"
        yield f"tests/Lib.Tests/{area}.cs", f"using Xunit;\nnamespace Lib.{area}.Checks;\n{test}\n"
    for area, test in IN_THE_TESTS.items():
        yield f"src/Lib/{area}/Price.cs", price(area, "int price, int fee) => price + fee")
        yield f"tests/Lib.Tests/{area}.cs", f"using Xunit;\nnamespace Lib.{area}.Checks;\n{test}\n"
    yield from APPLICATION.items()
    library = (PROJECTS / "dotnet-runs/xunit2/src/Lib/Lib.csproj").read_text()
    yield "src/Lib/Lib.csproj", library.replace("</Project>", _LIBRARY_SETTINGS)
    yield "src/Rates/Rates.csproj", library
    yield "src/Rates/Table.cs", "namespace Rates;\npublic static class Table { public static int Fee() => «0|2»; }\n"
    yield cases.DOTNET["tests"][0], (PROJECTS / "dotnet-runs/xunit2" / cases.DOTNET["tests"][0]).read_text()
    yield "docs/fee.txt", "«0|2»"
    yield "flags/«free|paid»", ""
    yield "tariffs/first", ""
    yield "tariffs/«first|second»", ""


def write(project, near, far):
    """`near` and `far` say whether those edits have been made."""

    def chosen(text):
        text = re.sub("⟦(.*?)\\|(.*?)⟧", lambda edit: edit[1 + near], text)
        return re.sub("«(.*?)\\|(.*?)»", lambda edit: edit[1 + far], text)

    for path, text in files():
        project.write(chosen(path), chosen(text))


def subtractions(project):
    found = project.verdicts().items()
    return {mutant[0].split("/")[-2]: status for mutant, status in found if mutant[-1].startswith("price - ")}


def test_each_edit_is_seen_and_nothing_else_is_tested(tmp_path):
    project, expected = Project(tmp_path / "shop"), dict.fromkeys([*AREAS, "Scanning"], "Survived")
    write(project, near=False, far=False)
    project.declare(shop={**cases.DOTNET, "mutate": ["**/Price.cs"]})
    project.run("baseline", expect=0)
    assert subtractions(project) == expected

    # The two mutants of the edited lambda are tested, and the one whose scan now finds a class.
    write(project, near=True, far=False)
    output = project.run("baseline", expect=0).output
    assert subtractions(project) == (expected := expected | {"Scanning": "Killed"}), output
    assert project.counts()[0] == 3, output

    write(project, near=True, far=True)
    output = project.run("verify", env={"FEE": "2"}, expect=0).output
    edited = dict.fromkeys(set(AREAS) - {"Unedited"}, "Killed")
    assert subtractions(project) == expected | edited, output
    # An attribute has changed, so the two kills whose tests scan the assembly are tested too.
    assert project.counts()[0] == 2 + sum(file.split("/")[-2] in edited for file, *_ in project.verdicts()), output
