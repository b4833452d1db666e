"""Generates a C# solution of any size: libraries of one length, each with its own xunit project.

Every library uses the first one, as most solutions have a library that all the others share.
"""

from collections.abc import Iterator
from pathlib import Path

RULES_IN_A_FILE = 10

_PROJECT = """\
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net10.0</TargetFramework>
  </PropertyGroup>
  <ItemGroup>
{items}  </ItemGroup>
</Project>
"""
_TEST_PACKAGES = """\
    <PackageReference Include="Microsoft.NET.Test.Sdk" Version="18.0.1" />
    <PackageReference Include="xunit" Version="2.9.3" />
    <PackageReference Include="xunit.runner.visualstudio" Version="3.1.5" />
    <Using Include="Xunit" />
"""
_RULE = """\
    /// <summary>The fee of rule {number}. An order above the limit pays by its size.</summary>
    public static int Fee{number}(int size)
    {{
        if (size > {limit})
        {{
            return size * 2;
        }}

        return Module0.Rules0.Least;
    }}

"""
_TEST = """\
    [Fact]
    public void Fee{number}_follows_the_size()
    {{
        Assert.Equal({fee}, {rules}.Fee{number}({limit} + 1));
        Assert.Equal(5, {rules}.Fee{number}({limit}));
    }}

"""
_LINES_OF_A_PAIR = RULES_IN_A_FILE * (_RULE + _TEST).count("\n") + 11
"""A source file and its test file, with their heads."""


def source_path(module: int, file: int) -> str:
    return f"src/Module{module}/Rules{file}.cs"


def tests_path(module: int, file: int) -> str:
    return f"tests/Module{module}.Tests/Rules{file}Tests.cs"


def write_solution(root: Path, libraries: int, lines_each: int) -> int:
    """Returns the number of lines of C#. A library's `lines_each` include those of its tests."""
    files = {".gitignore": "bin/\nobj/\n"}
    for module in range(libraries):
        files.update(_module(module, pairs=-(-lines_each // _LINES_OF_A_PAIR)))
    projects = "".join(f'  <Project Path="{path}" />\n' for path in files if path.endswith(".csproj"))
    files["Large.slnx"] = f"<Solution>\n{projects}</Solution>\n"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return sum(text.count("\n") for path, text in files.items() if path.endswith(".cs"))


def _module(module: int, pairs: int) -> Iterator[tuple[str, str]]:
    name = f"Module{module}"
    yield f"src/{name}/{name}.csproj", _PROJECT.format(items=_reference_to(0) if module else "")
    items = _TEST_PACKAGES + _reference_to(module)
    yield f"tests/{name}.Tests/{name}.Tests.csproj", _PROJECT.format(items=items)
    for file in range(pairs):
        rules, methods, tests = f"Rules{file}", "    public const int Least = 5;\n", ""
        for number in range(RULES_IN_A_FILE):
            limit = 10 + module + file + number
            methods += _RULE.format(number=number, limit=limit)
            tests += _TEST.format(number=number, limit=limit, fee=2 * (limit + 1), rules=rules)
        yield source_path(module, file), _class(name, f"static class {rules}", methods)
        yield tests_path(module, file), _class(f"{name}.Tests", f"class {rules}Tests", tests)


def _reference_to(module: int) -> str:
    return f'    <ProjectReference Include="../../src/Module{module}/Module{module}.csproj" />\n'


def _class(namespace: str, head: str, members: str) -> str:
    return f"namespace {namespace};\n\npublic {head}\n{{\n{members}}}\n"
