import pytest
from js_projects import APP, MONOREPO

from mutaflow.languages.js import engine
from mutaflow.languages.js.config import Config
from mutaflow.languages.js.layout import ignored_by_config, mutate_option, sources_of
from mutaflow.model.config import Target
from mutaflow.system import processes
from mutaflow.system.run import Run

FILES = ["src/a.ts", "src/a.test.ts", "src/a.d.ts", "src/__tests__/b.js", "src/[id].ts", "lib/c.cjs", "app/d.js"]
STOCK_DEFAULT = [
    "{src,lib}/**/!(*.+(s|S)pec|*.+(t|T)est).+(cjs|mjs|js|ts|mts|cts|jsx|tsx|html|vue|svelte)",
    "!{src,lib}/**/__tests__/**/*.+(cjs|mjs|js|ts|mts|cts|jsx|tsx|html|vue|svelte)",
]


@pytest.fixture
def tree(tree_of):
    return tree_of({f"web/{path}": "" for path in FILES})


@pytest.mark.parametrize(
    ("options", "keys", "expected"),
    [
        ({}, {}, ["lib/c.cjs", "src/[id].ts", "src/a.ts"]),
        ({"mutate": STOCK_DEFAULT}, {}, ["lib/c.cjs", "src/[id].ts", "src/a.ts"]),
        ({"mutate": ["./app/*.js", "lib/**", "!lib/c.cjs"]}, {}, ["app/d.js"]),
        ({}, {"exclude": ("web/src/**",)}, ["lib/c.cjs"]),
        ({"mutate": ["lib/**", "!**/a.ts"]}, {"mutate": ("web/src", "web/app")}, ["app/d.js", "src/[id].ts"]),
        ({"ignorePatterns": ["src"]}, {}, ["lib/c.cjs"]),
    ],
)
def test_sources_follow_the_config_and_then_the_target(tree, options, keys, expected):
    found = sources_of(tree, Target("web", "js", "web", **keys), Config("vitest", options))

    assert list(found) == [f"web/{path}" for path in expected]


def test_ranges_add_up_until_a_pattern_names_the_whole_file(tree):
    config = Config("vitest", {"mutate": ["src/a.ts:1-2", "src/a.ts:5:3-5:9", "app/d.js", "app/d.js:1-1"]})

    found = sources_of(tree, Target("web", "js", "web"), config)

    assert found == {"web/app/d.js": (), "web/src/a.ts": (":1-2", ":5:3-5:9")}


def test_a_project_above_the_pipeline_has_paths_that_lead_up(tree_of):
    tree = tree_of({"src/a.js": "", "ci/pipeline.yaml": ""}, at="ci")

    assert list(sources_of(tree, Target("web", "js", ".."), Config("vitest", {}))) == ["../src/a.js"]


def test_ignore_patterns_match_names_and_folders_and_can_be_undone(tree):
    config = Config("vitest", {"ignorePatterns": ["*.TEST.ts", "__tests__/", "/lib", "app/**", "!app/d.js"]})

    found = ignored_by_config(tree, Target("web", "js", "web"), config)

    assert found == ["web/lib/c.cjs", "web/src/__tests__/b.js", "web/src/a.test.ts"]


def test_a_whole_folder_is_one_pattern_and_names_are_escaped():
    chosen = {"a/x.js": (), "a/y.js": (), "b/[id].ts": (), "c/z.js": (":1-2",)}

    patterns = mutate_option("/w (1)", chosen, ["b/x.test.ts", "a/data.json"])

    assert patterns == ["/w [(]1[)]/a/*.js", "/w [(]1[)]/b/[[]id].ts", "/w [(]1[)]/c/z.js:1-2"]


def test_the_layout_holds_what_the_project_can_reach(tree_of):
    bundle = {"packages/app/public/bundle.js": "1;" * 200_000}
    layout = engine.layout(Run(tree_of(MONOREPO | bundle), 1), APP)

    assert layout.sources == ("packages/app/src/main.js",)
    assert layout.code == (
        "packages/app/eslint.config.mjs",
        "packages/app/src/main.js",
        "packages/app/test/main.test.js",
        "packages/app/vitest.config.ts",
        "packages/used/index.js",
        "shared/limits.js",
    )
    assert set(layout.settings) == {"packages/app/package.json", "packages/app/vitest.config.ts"}
    assert {"package-lock.json", "package.json", "packages/app/package.json"} < set(layout.build_inputs)
    assert {*bundle, "packages/used/dist/index.js"} == set(layout.data)
    assert layout.tools["runner"] == "vitest"


def test_a_library_is_code_if_the_project_uses_its_alias(tree_of):
    paths = {"@shop/used": ["libs/used/src/index.ts"], "@other/*": ["libs/other/*"]}
    files = {"tsconfig.base.json": {"compilerOptions": {"paths": paths}}, "packages/app/a.ts": "import '@shop/used';"}
    libraries = {"libs/used/src/index.ts": "", "libs/other/index.ts": ""}

    layout = engine.layout(Run(tree_of(MONOREPO | files | libraries), 1), APP)

    assert libraries.keys() & layout.code == {"libs/used/src/index.ts"}


SCRIPTS = {"test": "run-s test:*", "test:unit": "vitest", "pretest": "node a.js", "lint": "eslint ."}
CONFIG = "export default { test: { include: ['a//b'] } };"


@pytest.mark.parametrize(
    ("keys", "config", "changes_settings"),
    [
        ({"version": "2.0.0", "devDependencies": {"eslint": "9"}}, CONFIG, False),
        ({"scripts": SCRIPTS | {"lint": "biome lint"}}, CONFIG, False),
        ({}, f"// Why.\n{CONFIG.replace(' }', '}')} /* And how. */", False),
        ({}, CONFIG.replace("a//b", "a//c"), True),
        ({"scripts": SCRIPTS | {"test:unit": "vitest -t one"}}, CONFIG, True),
        ({"scripts": SCRIPTS | {"pretest": "node b.js"}}, CONFIG, True),
        ({"jest": {"resetMocks": True}}, CONFIG, True),
    ],
)
def test_only_the_test_script_and_the_frameworks_config_are_settings(tree_of, keys, config, changes_settings):
    def layout(keys, config):
        manifest = {"name": "app", "scripts": SCRIPTS} | keys
        files = {"packages/app/package.json": manifest, "packages/app/vitest.config.ts": config}
        return engine.layout(Run(tree_of(MONOREPO | files), 1), APP)

    before, after = layout({}, CONFIG), layout(keys, config)

    assert (before.settings != after.settings) == changes_settings
    assert before.tools == after.tools


def test_after_an_edit_to_code_the_layout_and_doctor_start_no_process(tree_of, monkeypatch):
    config = {"packages/app/stryker.config.mjs": "export default { testRunner: 'vitest', mutate: ['te' + 'st/*'] };"}
    before = engine.layout(Run(tree_of(MONOREPO | config), 1), APP)
    run = Run(tree_of({"packages/app/test/main.test.js": "1;"}), 1)
    monkeypatch.delattr(processes, "started")

    assert engine.layout(run, APP) == before
    assert before.sources == ("packages/app/test/main.test.js",)
    assert not any(finding.fix for finding in engine.doctor(run, APP))


def test_an_ignored_source_is_loaded_and_not_mutated(tree_of):
    files = {".gitignore": "local.js", "packages/app/src/local.js": "", "packages/app/src/b.js": "import './local.js';"}

    layout = engine.layout(Run(tree_of(MONOREPO | files), 1), APP)

    assert "packages/app/src/local.js" in set(layout.code) - set(layout.sources)
