import pytest

from mutaflow.languages.js.discovery import ci_tools
from mutaflow.system.tree import Tree

CODE = ("src/a.ts", "src/a.test.ts")


@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha"])
def test_a_package_with_code_tests_and_a_runner_is_a_target(repository, runner):
    repository.package("web", *CODE, runner=runner, name="@shop/web.ui")
    [target] = repository.draft().targets
    assert (target.name, target.engine, target.project) == ("web.ui", "js", "web")
    assert repository.mutated() == ["web/src/a.ts"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package.json", '{"workspaces": ["packages/*", "!packages/old"], "devDependencies": {"jest": "1"}}'),
        ("package.json", '{"workspaces": {"packages": ["./packages/{a,b}/"]}, "devDependencies": {"jest": "1"}}'),
        ("pnpm-workspace.yaml", "packages:\n  - packages/**\n  - '!**/old'\n"),
    ],
)
def test_the_members_of_a_workspace_use_the_runner_at_its_root(repository, file, text):
    repository.package(".")
    repository.write(file, text)
    repository.package("packages/a", *CODE, runner=None)
    repository.package("packages/b", "src/b.ts", runner=None)
    repository.package("packages/old", *CODE)
    assert list(repository.found()) == ["packages/a"]


def test_a_member_with_browser_tests_does_not_use_the_runner_at_the_root(repository):
    repository.package(".", *CODE)
    repository.write("pnpm-workspace.yaml", "packages: [apps/*]")
    repository.package("apps/site", *CODE, runner="@playwright/test")
    assert list(repository.found()) == ["."]
    assert ["Playwright" in note for note in repository.draft().notes] == [True]


def test_tests_at_the_root_of_a_workspace_test_the_members_that_have_none(repository):
    repository.package(".", "test/all.test.ts", workspaces=["packages/*"])
    repository.package("packages/a", "src/a.ts", runner=None)
    [target] = repository.draft().targets
    assert (target.project, repository.mutated()) == (".", ["packages/a/src/a.ts"])
    assert repository.draft().notes == ()


@pytest.mark.parametrize("folder", ["examples/demo", "test/fixture", "dist"])
def test_samples_fixtures_and_built_copies_are_left_out(repository, folder):
    repository.package(".", *CODE)
    repository.package(folder, *CODE)
    assert list(repository.found()) == ["."]


def test_an_empty_pnpm_workspace_file_changes_nothing(repository):
    repository.package(".", *CODE, "pnpm-workspace.yaml")
    assert list(repository.found()) == ["."]


def test_members_that_have_no_way_to_run_their_tests_share_the_target_of_the_root(repository):
    repository.package(".", "vitest.config.ts", workspaces=["packages/*"])
    repository.package("packages/a", *CODE, runner=None)
    repository.package("packages/b", "src/b.ts", runner=None)
    repository.package("packages/own", *CODE, "vitest.config.ts", runner=None)
    assert sorted(repository.found()) == [".", "packages/own"]
    assert repository.mutated() == ["packages/a/src/a.ts", "packages/b/src/b.ts", "packages/own/src/a.ts"]


def test_a_manifest_that_only_sets_the_type_of_a_folder_does_not_take_it_out(repository):
    repository.package(".", *CODE, "src/old/b.js")
    repository.json("src/old/package.json", {"type": "commonjs"})
    assert (repository.mutated(), repository.draft().notes) == (["src/a.ts", "src/old/b.js"], ())


def test_packages_of_one_name_are_named_after_their_folders(repository):
    for folder in ("apps/admin", "apps/site"):
        repository.package(folder, *CODE, name="copied")
    assert [target.name for target in repository.draft().targets] == ["admin", "site"]


def test_the_mutate_of_a_stryker_config_has_the_last_word_and_what_it_leaves_out_is_named(repository):
    repository.package(".", "index.js", "core/a.js", "core/a.stories.js", runner=None)
    repository.json("stryker.config.json", {"mutate": ["core/*.js"]})
    assert repository.mutated() == ["core/a.js"]
    assert repository.draft().notes == ("left out index.js: stryker.config.json says so",)


def test_a_stryker_config_without_mutate_leaves_no_folder_out(repository):
    repository.package(".", "app/a.js", "lib/b.js", runner=None)
    repository.json("stryker.config.json", {"testRunner": "vitest"})
    assert repository.mutated() == ["app/a.js", "lib/b.js"]


def test_a_package_with_an_unknown_runner_is_left_out_with_the_reason(repository):
    repository.package(".", *CODE, runner="ava")
    assert "none of Vitest, Jest and Mocha" in repository.draft().notes[0]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("stryker.conf.json", '{"thresholds": {"break": 50}}', 50),
        ("stryker.conf.json", '{"thresholds": {"break": null}}', None),
        ("stryker.config.mjs", "export default {thresholds: {break: 5 * 10}};", 50),
    ],
)
def test_the_threshold_of_a_config_becomes_the_least_score(repository, name, text, expected):
    repository.package("web", "src/a.js", "test/a.test.js")
    repository.write(f"web/{name}", text)
    assert repository.draft().min_score == expected


def test_a_threshold_that_cannot_be_read_draws_a_note(repository):
    repository.package("web", "src/a.js", "test/a.test.js")
    repository.write("web/stryker.config.mjs", "import base from 'absent'; export default {thresholds: base};")
    [note] = repository.draft().notes
    assert "could not be loaded" in note and "`min_score`" in note


@pytest.mark.parametrize(("pinned", "version"), [("v22.11.0", "22.11.0"), ("18.20", "22.x"), ("lts/*", "24.x")])
def test_ci_gets_the_pinned_node_unless_stryker_cannot_run_on_it(repository, pinned, version):
    repository.package(".", *CODE)
    repository.write(".nvmrc", pinned)
    assert ci_tools(Tree(repository.root), repository.draft().targets) == {"node": [version]}
