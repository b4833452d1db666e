import pytest

from mutaflow.languages.dotnet.config import options_of
from mutaflow.model.errors import UsageError
from mutaflow.system.tree import Tree

RULES = {"name": "rules", "mutate": "**/Rules/**/*.cs"}


@pytest.fixture
def shop(repository):
    repository.shop()
    return repository


def test_a_stryker_config_gives_its_globs_settings_and_threshold(shop):
    shop.write(
        "stryker-config.json",
        """\ufeff{"stryker-config": { // the team's settings\r
        "mutate": ["Rules\\\\*.cs", "src/Shop/Web/*.cs", "!**/Fee.cs"], "mutation-level": "Basic",
        "reporters": ["dashboard"], "thresholds": {"break": 70}, }}""",
    )
    found = shop.draft()
    assert found.targets[0].mutate == ("src/Shop/Rules/*.cs", "src/Shop/Web/*.cs", "!**/Fee.cs")
    assert (found.targets[0].stryker, found.min_score) == ({"mutation-level": "Basic"}, 70)


def test_a_threshold_in_quotes_is_not_dropped_in_silence(shop):
    shop.json("stryker-config.json", {"stryker-config": {"thresholds": {"break": "70"}}})
    with pytest.raises(UsageError, match="is not a number"):
        shop.draft()


def test_a_config_beside_the_tests_is_left_for_each_run_to_read(shop):
    shop.json("tests/Shop.Tests/stryker-config.json", {"stryker-config": {"mutate": ["Web/*"], "disable-bail": True}})
    assert [(target.mutate, target.stryker) for target in shop.draft().targets] == [((), {})]


def test_spans_reach_the_engine(shop):
    patterns = ["Rules/Tax.cs{10..20}", "!Rules/Tax.cs{12..14}"]
    shop.json("stryker-config.json", {"stryker-config": {"mutate": patterns}})
    [target] = shop.draft().targets
    assert (target.mutate, target.stryker) == (("src/Shop/Rules/Tax.cs",), {"mutate": patterns})


def test_a_config_for_another_project_is_not_taken(shop):
    shop.library("src/Hop/Hop.csproj")
    shop.write("stryker-config.yml", "stryker-config: {project: hop.csproj, mutation-level: Basic}")
    assert shop.draft().targets[0].stryker == {}


def test_slices_become_those_of_the_target(shop):
    shop.json("mutation-slices.json", {"slices": [{**RULES, "kind": "logic"}, {"name": "web", "mutate": ["Web/*"]}]})
    found = shop.draft()
    assert [target.slices for target in found.targets] == [{"rules": (RULES["mutate"],), "web": ("src/Shop/Web/*",)}]
    assert found.notes == ()


def test_shard_configs_become_slices(shop):
    shop.json("stryker-config.shard-rules.json", {"stryker-config": {"mutate": [RULES["mutate"]]}})
    assert shop.draft().targets[0].slices == {"rules": (RULES["mutate"],)}


def test_a_slice_with_settings_becomes_a_target_and_no_file_is_in_two(shop):
    own = {"name": "rules", "mutate": ["Rules/*.cs", "!**/Fee.cs"], "mutation-level": "Basic"}
    shop.json("mutation-slices.json", {"slices": [own]})
    rest, rules = shop.draft().targets
    assert rest.exclude == rules.mutate == rules.slices["rules"] == ("src/Shop/Rules/Tax.cs",)
    assert (rest.stryker, rules.stryker) == ({}, {"mutation-level": "Basic"})


def test_an_unknown_key_and_an_empty_slice_draw_a_note(shop):
    shop.json("mutation-slices.json", {"slices": [{**RULES, "timeout": 5}, {"name": "gone", "mutate": "Gone/*"}]})
    unknown, empty = shop.draft().notes
    assert 'slice "rules": "timeout" is not a key' in unknown
    assert 'slice "gone" selects no file' in empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"slices": [', "does not parse"),
        ('{"slices": [{"name": "a", "mutate": "*", "mutation-level": "Basci"}]}', 'cannot be "Basci"'),
        ("[]", "must hold keys"),
        ('{"slices": []}', 'lists no "slices"'),
        ('{"slices": [{"mutate": "*"}]}', 'slice 1 has no "name"'),
        ('{"slices": [{"name": "a"}]}', 'slice "a" has no "mutate"'),
        ('{"slices": [{"name": "a", "mutate": 3}]}', "must be a text"),
        ('{"slices": [{"name": "a", "mutate": "*"}, {"name": "a", "mutate": "*"}]}', 'two slices are named "a"'),
    ],
)
def test_a_wrong_slices_file_is_refused_by_name(shop, text, message):
    shop.write("mutation-slices.json", text)
    with pytest.raises(UsageError, match=rf"^mutation-slices\.json.*{message}"):
        shop.draft()


@pytest.mark.parametrize(
    "path", ["stryker-config.shard-all.json", "stryker-config.json", "tests/Shop.Tests/stryker-config.json"]
)
def test_coverage_off_is_not_taken_over_and_a_note_says_so(shop, path):
    shop.json(path, {"stryker-config": {"coverage-analysis": "off"}})
    found = shop.draft()
    [target] = found.targets
    assert options_of(Tree(shop.root), target).get("coverage-analysis") != "off"
    assert "`coverage-analysis: off` is not taken over" in found.notes[-1]
