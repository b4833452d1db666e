import ast
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = [
    {"__main__", "pipeline/dodo"},
    {"cli"},
    {"compat", "onboarding"},
    {"pipeline"},
    {"stages"},
    {"stage"},
    {"languages/dotnet", "languages/js"},
    {"improve", "ci"},
    {"extras"},
    {"core", "reports", "languages"},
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
            yield from ([*package, *filter(None, (node.module or "").split(".")), each.name] for each in node.names)


IMPORTS = [(name, imported) for file, name in modules() for imported in imported_by(file, name)]


def layer_of(name):
    """Each language is a plug-in above the features that it serves. Their Protocol lies below."""
    return "/".join(name[:2]) if "/".join(name[:2]) in DEPTH else name[0]


def offences(is_wrong):
    wrong = [(name, other) for name, other in IMPORTS if is_wrong(layer_of(name), other)]
    return [f"{'.'.join(name)} imports {'.'.join(other)}" for name, other in wrong]


def test_every_package_has_a_layer():
    assert {name[0] for _, name in modules()} <= DEPTH.keys()


def test_imports_point_down():
    def is_wrong(part, other):
        return other[0] == "mutaflow" and len(other) > 1 and DEPTH[layer_of(other[1:])] < DEPTH[part]

    assert not offences(is_wrong)


def test_only_the_pipeline_imports_doit():
    assert not offences(lambda part, other: other[0] == "doit" and part != "pipeline")


def test_only_the_providers_import_an_sdk():
    assert not offences(lambda part, other: other[0] in ("anthropic", "openai") and part != "llm")


def test_stages_and_templates_are_imported_by_their_installed_names():
    assert not offences(lambda _, other: other[0] in ("stages", "templates"))


def test_only_the_front_ends_know_one_engine_from_another():
    def is_wrong(part, other):
        names_an_engine = other[:2] == ["mutaflow", "languages"] and other[2:3] in (["dotnet"], ["js"])
        return names_an_engine and part not in (layer_of(other[1:]), "onboarding", "compat")

    assert not offences(is_wrong)
