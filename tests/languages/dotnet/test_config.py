import json
from dataclasses import replace

import pytest
from languages.dotnet.evaluated import LIBRARY

from mutaflow.languages.dotnet import engine
from mutaflow.languages.dotnet.config import config_for_stryker, limit_of, options_of
from mutaflow.model.errors import UsageError
from mutaflow.model.limits import LONG, Limit
from mutaflow.system.tree import Tree


def test_a_config_file_is_honoured_under_the_target_except_for_the_reserved_keys(library):
    config = '{"stryker-config": {"mutation-level": "basic", // why\n "since": {}, "concurrency": 2,}}'
    library.write("tests/Lib.Tests/stryker-config.json", f"\ufeff{config}")
    found = options_of(Tree(library.root), replace(LIBRARY, stryker={"concurrency": 1, "coverage-analysis": False}))
    assert found == {"mutation-level": "Basic", "concurrency": 1, "coverage-analysis": "off"}


def as_a_run_reads_it(library):
    return options_of(Tree(library.root), LIBRARY)


def as_init_reads_it(library):
    return engine.find_targets(Tree(library.root), lambda note: None)


@pytest.mark.parametrize("read", [as_a_run_reads_it, as_init_reads_it])
@pytest.mark.parametrize(
    ("suffix", "content", "words"),
    [
        ("json", '{"stryker-config": {"mutate": "*.cs"}}', '"mutate" cannot be'),
        ("json", '{"stryker-config": {"thresholds": {"break": "70"}}}', "is not a number"),
        ("json", '{"stryker-config": {"timeout": 5}}', 'has no setting "timeout"'),
        ("json", '{"stryker-config": {"thresholds": {"break": 600}}}', "is not a number from 0 to 100"),
        ("json", '{"mutate": []}', 'has no "stryker-config"'),
        ("yaml", "stryker-config: {concurrency: many}", '"concurrency" cannot be'),
        ("yaml", "stryker-config: [", "does not parse"),
        ("yaml", "[1]", "must hold keys"),
        ("yaml", "[]", 'has no "stryker-config"'),
    ],
)
def test_init_and_a_run_refuse_the_same_config_files(library, read, suffix, content, words):
    library.write(f"tests/Lib.Tests/stryker-config.{suffix}", content)
    with pytest.raises(UsageError, match=rf"stryker-config\.{suffix}.*{words}"):
        read(library)


def test_a_config_for_another_project_stops_nothing(library):
    library.write(
        "tests/Lib.Tests/stryker-config.json", '{"stryker-config": {"project": "Other.csproj", "timeout": 5}}'
    )
    assert as_a_run_reads_it(library) == {}


def test_a_value_in_yaml_has_the_type_of_its_key_whether_it_is_quoted_or_not(library):
    keys = "language-version: 9.0, concurrency: '2', disable-bail: 'True', thresholds: {break: '60'}"
    library.write("tests/Lib.Tests/stryker-config.yml", f"stryker-config: {{{keys}}}")
    assert as_a_run_reads_it(library) == {"language-version": "9.0", "concurrency": 2, "disable-bail": True}
    assert as_init_reads_it(library)[0].min_score == 60


def test_an_unknown_key_in_yaml_is_ignored_as_stryker_ignores_it(library):
    library.write("tests/Lib.Tests/stryker-config.yml", "stryker-config: {timeout: 5, concurrency: 2}")
    assert as_a_run_reads_it(library) == {"concurrency": 2}
    assert len(as_init_reads_it(library)) == 1


@pytest.mark.parametrize(
    ("project", "is_for_it"),
    [
        ("", True),
        ("LIB", True),
        ("ib.csproj", True),
        (r"..\..\src\Lib\Lib.csproj", True),
        ("project/src/Lib/Lib.csproj", True),  # from above the root, whose name is `project`
        ("other/Lib.csproj", False),
        ("Web", False),
    ],
)
def test_project_is_any_part_of_the_path(library, project, is_for_it):
    keys = {"project": project, "disable-bail": True}
    library.write("tests/Lib.Tests/stryker-config.json", json.dumps({"stryker-config": keys}))
    assert bool(as_a_run_reads_it(library)) is is_for_it


def test_globs_of_the_config_start_at_the_project_and_those_of_the_target_at_the_root(library):
    for name in ("Rules/A.cs", "Rules/B.cs", "Rules/C.cs"):
        library.write(f"src/Lib/{name}", "")
    library.write("tests/Lib.Tests/stryker-config.yml", "stryker-config: {mutate: [Rules/*.cs, '!**/Lib/Rules/B.cs']}")
    target = replace(LIBRARY, exclude=("src/Lib/Rules/C.cs",))
    assert engine.likely_sources(Tree(library.root), target) == ["src/Lib/Rules/A.cs"]


def test_the_config_keeps_the_users_settings_but_not_for_injected_mutants():
    own = {"mutation-level": "Basic", "ignore-methods": ["Log"]}
    plain, injected = (config_for_stryker(own, "5.1.0", injected=flag) for flag in (False, True))
    assert (plain["mutation-level"], plain["ignore-methods"]) == ("Basic", ["Log"])
    assert (injected["mutation-level"], "ignore-methods" in injected) == ("Standard", False)


def test_strykers_timeout_settings_can_only_raise_the_limit():
    assert limit_of({"additional-timeout": 30_000, "timeout-ratio": 1.5}) == Limit(30, LONG.factor)
