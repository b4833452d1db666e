import ast
import re
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"__main__", "pipeline/dodo"},
    {"cli"},
    {"compat", "onboarding", "servers"},
    {"pipeline"},
    {"stages"},
    {"stage"},
    {"api"},
    {"languages/dotnet", "languages/js"},
    {"improve", "ci"},
    {"survivors"},
    {"extras"},
    {"reports"},
    {"core"},
    {"languages"},
    {"syntax"},
    {"llm"},
    {"system"},
    {"model"},
    {"templates", "__init__"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def modules():
    """Each module's file, and its name below `mutaflow` in parts."""
    for file in sorted((ROOT / "src/mutaflow").rglob("*.py")):
        yield file, file.relative_to(ROOT / "src/mutaflow").with_suffix("").parts
    for file in sorted((ROOT / "stages").rglob("*.py")):
        yield file, file.relative_to(ROOT).with_suffix("").parts


def imported_by(file, name):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ["mutaflow", *name][: -node.level] if node.level else []
            yield from ([*package, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


@cache
def imports():
    return [(name, imported) for file, name in modules() for imported in imported_by(file, name)]


def layer_of(name):
    """Each language is a plug-in above the features that it serves. Their Protocol lies below."""
    return "/".join(name[:2]) if "/".join(name[:2]) in DEPTH else name[0]


def offences(is_wrong):
    wrong = [(name, other) for name, other in imports() if is_wrong(layer_of(name), other)]
    return [f"{'.'.join(name)} imports {'.'.join(other)}" for name, other in wrong]


def test_every_package_has_a_layer():
    assert {name[0] for _, name in modules()} <= DEPTH.keys()


def test_imports_point_down():
    def is_wrong(part, other):
        return other[0] == "mutaflow" and len(other) > 1 and DEPTH[layer_of(other[1:])] < DEPTH[part]

    # The Protocol names the types of each feature's own contract, and never loads them.
    contracts = ("extras.protocol.ExtrasLanguage", "extras.protocol.LlmLanguage", "improve.protocol.TestWriting")
    assert set(offences(is_wrong)) <= {f"languages.protocol imports mutaflow.{contract}" for contract in contracts}


def test_only_the_pipeline_imports_doit():
    assert not offences(lambda part, other: other[0] == "doit" and part != "pipeline")


def test_only_the_providers_import_an_sdk():
    assert not offences(lambda part, other: other[0] in ("anthropic", "openai") and part != "llm")


def test_stages_and_templates_are_imported_by_their_installed_names():
    assert not offences(lambda _, other: other[0] in ("stages", "templates"))


def test_only_the_importers_of_other_tools_know_one_engine_from_another():
    def is_wrong(part, other):
        names_an_engine = other[:2] == ["mutaflow", "languages"] and other[2:3] in (["dotnet"], ["js"])
        return names_an_engine and part not in (layer_of(other[1:]), "compat")

    assert not offences(is_wrong)


FRONT_ENDS = ("cli", "compat", "onboarding", "servers", "pipeline", "stages", "stage")
STARTS_WORK = ("verdicts_of", "model_of", "canaries", "extras_of", "MutantSet")
"""A module that imports one of these can make an engine or a parser run."""


def test_the_front_ends_reach_the_core_only_through_the_api():
    """Nor may they go round it, through a feature that drives the core. Data types are free."""
    drivers = {name for name, other in imports() if other[-1] in STARTS_WORK and name != ("api",)}
    assert ("extras", "verdicts") in drivers

    def is_wrong(part, other):
        if part not in FRONT_ENDS or other[0] != "mutaflow":
            return False
        if other[1:2] != ["core"] and drivers.isdisjoint([tuple(other[1:]), tuple(other[1:-1])]):
            return False
        imported = getattr(import_module(".".join(other[:-1])), other[-1], None)
        return not (isinstance(imported, type) and (is_dataclass(imported) or issubclass(imported, Enum)))

    assert not offences(is_wrong)


def test_nothing_below_the_front_ends_prints():
    """The rest of `ci` is a front end in all but name: it talks to a CI service."""
    printers = [("system", name) for name in ("console", "progress", "services")]

    def may_print(name):
        return name[0] in FRONT_ENDS or name in printers or (name[0] == "ci" and name[1] != "parts")

    importers = {name for name, other in imports() if tuple(other[1:3]) in printers[:2]}
    callers = {name for file, name in modules() if re.search(r"(?<![\w.])print\(", file.read_text("utf-8"))}
    assert [name for name in sorted(importers | callers) if not may_print(name)] == []


def test_the_console_imports_nothing_that_prints_through_it():
    imported = {tuple(other[1:3]) for name, other in imports() if name == ("system", "console")}
    assert imported.isdisjoint({("system", "progress"), ("system", "services")})


def test_an_engine_uses_the_cores_means_of_running_tests_and_never_its_reuse_or_guards():
    allowed = ("execution", "command", "coverage")
    of_engines = [
        (name, other)
        for name, other in imports()
        if name[0] == "languages" and not {"extras", "test_writing"}.intersection(name)
    ]
    assert [pair for pair in of_engines if pair[1][:2] == ["mutaflow", "core"] and pair[1][2] not in allowed] == []


def test_no_built_in_stage_asks_about_another_by_its_name():
    by_name = re.compile(r"\.(leads_to|declared|planned)\b")
    assert [file.name for file in (ROOT / "stages").glob("*.py") if by_name.search(file.read_text("utf-8"))] == []


def words_in_the_code(file):
    """The names and strings of a module, less its docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (value for node in nodes if node not in docstrings for _, value in ast.iter_fields(node))
    return " ".join(value for value in values if isinstance(value, str))


def files_that_say(pattern, files):
    return {file.name for file in files if re.search(pattern, words_in_the_code(file), re.IGNORECASE)}


def test_the_csharp_engine_names_a_test_framework_only_in_its_table_and_the_shim():
    """Its extras, syntax and test writing read C# code, and so have tables of their own."""
    package = ROOT / "src/mutaflow/languages/dotnet"
    files = {*package.glob("*.py"), *package.glob("runners/*.py")} - {package / "test_writing.py"}
    assert files_that_say("xunit|nunit|mstest|tunit\\b", files) == {"frameworks.py", "shim.py"}


def test_onboarding_names_no_language():
    files = (ROOT / "src/mutaflow/onboarding").glob("*.py")
    assert not files_that_say(r"dotnet|csproj|\bjs\b|\bnode\b|package\.json", files)


def test_the_languages_import_the_parsers_of_json5_and_xml_in_one_place():
    parsers = ("json5", "defusedxml")
    importers = {name for name, other in imports() if name[0] == "languages" and other[0] in parsers}
    assert importers == {("languages", "documents")}
