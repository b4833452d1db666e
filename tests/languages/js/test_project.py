"""What the engine makes of a project with a stand-in for node_modules, starting no Stryker."""

import os
import shutil

import pytest

from mutaflow.languages.js import build, engine, links, script, workspaces
from mutaflow.languages.js.build import installer_of
from mutaflow.languages.js.built_copies import built_files
from mutaflow.languages.js.config import config_of
from mutaflow.languages.js.projects import packages_of
from mutaflow.model.config import Target
from mutaflow.model.errors import UsageError
from mutaflow.system import processes
from mutaflow.system.run import Run

CORE = "node_modules/@stryker-mutator/core/package.json"
APP = Target("app", "js", "packages/app")
MONOREPO = {
    "package.json": {"workspaces": ["packages/*"], "devDependencies": {"vitest": "4"}},
    "package-lock.json": {},
    "README.md": "",
    "shared/limits.js": "",
    "shared/unused.js": "",
    "packages/app/package.json": {"name": "app", "dependencies": {"@x/used": "*"}},
    "packages/app/README.md": "",
    "packages/app/eslint.config.mjs": "",
    "packages/app/vitest.config.ts": "",
    "packages/app/dist/main.js": "",
    "packages/app/src/main.js": "import '../../../shared/limits.js';",
    "packages/app/src/README.md": "",
    "packages/app/test/main.test.js": "",
    "packages/app/test/fixtures/README.md": "",
    "packages/used/package.json": {"name": "@x/used"},
    "packages/used/index.js": "",
    "packages/used/dist/index.js": "",
    "packages/unused/package.json": {"name": "unused"},
    "packages/unused/index.js": "",
    CORE: {"version": "10.1.1", "engines": {"node": ">=22.0.0"}},
    "node_modules/vitest/package.json": {"version": "4.1.12"},
    "node_modules/.vite/results.json": "",
}


def test_the_layout_holds_what_the_project_uses_and_no_docs(tree_of):
    layout = engine.layout(Run(tree_of(MONOREPO), 1), APP)

    assert layout.sources == ("packages/app/src/main.js",)
    assert layout.code == (
        "packages/app/src/main.js",
        "packages/app/test/main.test.js",
        "packages/app/vitest.config.ts",
        "packages/used/index.js",
        "shared/limits.js",
    )
    assert {"package-lock.json", "package.json", "packages/app/vitest.config.ts"} < set(layout.settings)
    assert layout.data == ("packages/app/test/fixtures/README.md", "packages/used/dist/index.js")
    assert layout.tools["runner"] == "vitest"


def test_after_an_edit_to_code_the_layout_and_doctor_start_no_process(tree_of, monkeypatch):
    config = {"packages/app/stryker.config.mjs": "export default { testRunner: 'vitest', mutate: ['te' + 'st/*'] };"}
    before = engine.layout(Run(tree_of(MONOREPO | config), 1), APP)
    run = Run(tree_of({"packages/app/test/main.test.js": "1;"}), 1)
    monkeypatch.delattr(processes, "started")

    assert engine.layout(run, APP) == before
    assert before.sources == ("packages/app/test/main.test.js",)
    assert not any(finding.fix for finding in engine.doctor(run, APP))


def test_a_config_that_throws_is_a_usage_error_with_its_words(tree_of):
    run = Run(tree_of(MONOREPO | {"packages/app/stryker.conf.cjs": "throw new Error('no good');"}), 1)

    with pytest.raises(UsageError, match="no good"):
        config_of(run, APP)


def test_a_damaged_copy_of_a_config_is_evaluated_again(tree_of):
    tree = tree_of(MONOREPO | {"packages/app/stryker.conf.cjs": "module.exports = { timeoutMS: 7 };"})
    config_of(Run(tree, 1), APP)
    [kept] = tree.home.glob("js-config/*")
    kept.write_text("{")

    assert config_of(Run(tree, 1), APP).options == {"timeoutMS": 7}


def test_the_targets_keys_are_merged_into_the_config(tree_of):
    config = {"packages/app/stryker.conf.json": '\ufeff{"vitest": {"dir": "test", "related": true}}'}
    target = Target("app", "js", "packages/app", stryker={"vitest": {"related": False}})

    found = config_of(Run(tree_of(MONOREPO | config), 1), target)

    assert found.options == {"vitest": {"dir": "test", "related": False}}


def test_an_installed_package_changes_the_stamp_and_the_tools(tree_of):
    before = tree_of(MONOREPO)
    stamp, tools = engine.cache_key(before, APP), engine.layout(Run(before, 1), APP).tools

    after = tree_of({"node_modules/vitest/package.json": {"version": "4.2.0"}})

    assert engine.cache_key(after, APP) != stamp
    assert engine.layout(Run(after, 1), APP).tools != tools


def test_local_packages_link_into_the_copy_and_caches_are_not_linked(tree_of):
    tree = tree_of(MONOREPO)
    (tree.root / "node_modules/@x").mkdir()
    (tree.root / "node_modules/@x/used").symlink_to("../../packages/used")

    space = workspaces.prepared(Run(tree, 1), APP, "any")

    modules = space.root / "node_modules"
    assert not modules.is_symlink()
    assert not (modules / ".vite").exists()
    assert (modules / "@x/used").resolve() == space.root / "packages/used"
    assert (modules / "vitest").resolve() == modules / "vitest"


def test_two_sessions_at_once_get_a_workspace_each(tree_of):
    run = Run(tree_of(MONOREPO), 1)

    with workspaces.reserved(run, APP) as first, workspaces.reserved(run, APP) as second:
        assert first != second
    with workspaces.reserved(run, APP) as third:
        assert third == first


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, "npm"),
        ({"yarn.lock": ""}, "yarn"),
        ({"package.json": {"packageManager": "pnpm@10.0.0"}}, "pnpm"),
        ({"package.json": {"packageManager": "npm@11"}, "yarn.lock": "", "package-lock.json": ""}, "npm"),
    ],
)
def test_the_lock_file_names_the_package_manager(tree_of, files, expected):
    tree = tree_of({"package.json": {}} | files)

    assert installer_of(tree, packages_of(tree, Target("app", "js", "."))) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"dist/bundle.js": "", "dist/rows.json": ""}, ["dist/bundle.js"]),
        ({"lib/a.js": "", "tsconfig.json": {"compilerOptions": {"outDir": "./lib"}}}, ["lib/a.js"]),
        ({"out/a.js": "1;"}, ["out/a.js"]),
        ({"lib/a.js": "", "tsconfig.json": {"compilerOptions": {"lib": ["es5"]}}}, []),
        ({"build/release.js": "", ".gitignore": "build/\n"}, []),
    ],
)
def test_a_folder_counts_as_built_only_with_a_sign_of_it(tree_of, files, expected):
    tree = tree_of({"package.json": {}, "src/a.ts": "1;"} | files)

    assert built_files(tree, packages_of(tree, Target("app", "js", ".")), ["src/a.ts"]) == expected


@pytest.mark.parametrize(
    ("keys", "place", "words"),
    [
        ({"project": "packages/ap"}, ("project",), 'Did you mean "packages/app"?'),
        ({"tests": ("test",)}, ("tests",), "Remove it"),
        ({"stryker": {"timeoutMs": 1}}, ("stryker", "timeoutMs"), 'Did you mean "timeoutMS"?'),
        ({"stryker": {"checkers": "typescript"}}, ("stryker", "checkers"), "must be a list"),
        ({"stryker": {"concurrency": 2}}, ("stryker", "concurrency"), "MUTAFLOW_WORKERS"),
    ],
)
def test_check_names_the_key_and_the_remedy(tree_of, keys, place, words):
    [problem] = engine.check(tree_of(MONOREPO), Target("app", "js", **{"project": "packages/app", **keys}))

    assert problem.keys == place
    assert words in f"{problem.what} {problem.remedy}"


def test_check_reports_a_manifest_that_is_not_json(tree_of):
    [problem] = engine.check(tree_of({"package.json": "{"}), Target("app", "js", "."))

    assert problem.what.startswith("package.json is not valid JSON")


@pytest.mark.parametrize(
    ("files", "words", "fatal"),
    [
        ({CORE: {"version": "10.9.0"}}, "untested", False),
        ({CORE: {"version": "8.7.1"}}, "too old", True),
        ({CORE: {"version": "10.1.1", "engines": {"node": ">=99.0.0"}}}, "needs >=99.0.0", True),
        ({"packages/app/stryker.conf.json": {"testRunner": "jest"}}, "jest is not installed", True),
        ({"packages/app/stryker.conf.json": {"testRunner": "vitest", "testFiles": ["a"]}}, "testFiles", False),
    ],
)
def test_doctor_gives_a_fix(tree_of, files, words, fatal):
    [finding] = [each for each in engine.doctor(Run(tree_of(MONOREPO | files), 1), APP) if each.fix]

    assert words in finding.what
    assert finding.fatal == fatal


def links_in(folder):
    return [path for path in folder.rglob("*") if path.is_symlink()]


@pytest.mark.parametrize("is_installed_elsewhere", [False, True])
def test_nothing_in_node_modules_leads_back_to_the_users_files(tree_of, tmp_path, is_installed_elsewhere):
    root, store = tmp_path / "project", "node_modules/.pnpm/left@1/node_modules/left"
    manifest = {"name": "app", "dependencies": {"near": "file:../../shared", "far": "file:../../../far"}}
    shim = f'NODE_PATH="{root}/node_modules/.pnpm/node_modules" node'
    files = {f"{store}/index.js": "1", "node_modules/.bin/left": shim, "node_modules/.prisma/client.js": f"'{root}/db'"}
    tree = tree_of(MONOREPO | files | {"packages/app/package.json": manifest, "../far/index.js": "far"})
    (root / "node_modules/left").symlink_to(store.removeprefix("node_modules/"))
    (root / "node_modules/linked").symlink_to(tmp_path / "far")
    if is_installed_elsewhere:
        (root / "node_modules").rename(tmp_path / "volume")
        (root / "node_modules").symlink_to(tmp_path / "volume")

    space = workspaces.prepared(Run(tree, 1), APP, "any")

    modules = space.root / "node_modules"
    assert all(link.resolve().is_relative_to(space.top.parent) for link in links_in(space.top.parent))
    assert (space.root / "packages/app/node_modules/near").resolve() == space.root / "shared"
    assert (space.root / "packages/app/node_modules/far/index.js").read_text() == "far"
    assert (modules / ".bin/left").read_text() == shim.replace(str(root), str(space.root))
    assert (modules / ".prisma/client.js").read_text() == f"'{space.root}/db'"
    for package in ("left", "linked"):
        (modules / package / "index.js").write_text("written by a test")
    assert [(root / "node_modules" / name / "index.js").read_text() for name in ("left", "linked")] == ["1", "far"]
    workspaces.prepared(Run(tree, 1), APP, "any")
    assert [(modules / name / "index.js").read_text() for name in ("left", "linked")] == ["1", "far"]


def test_our_own_install_is_linked_where_no_copy_of_it_fits(tree_of, monkeypatch):
    monkeypatch.setattr(build, "may_be_shared", lambda modules: True)
    monkeypatch.setattr(links, "_fits", lambda modules, workspace: False)
    tree = tree_of(MONOREPO)

    package = workspaces.prepared(Run(tree, 1), APP, "any").root / "node_modules/vitest"

    assert package.resolve() == tree.root / "node_modules/vitest"


def test_a_package_that_a_test_removed_is_put_back_within_the_run(tree_of):
    run = Run(tree_of(MONOREPO), 1)
    package = workspaces.prepared(run, APP, "any").root / "node_modules/vitest"
    shutil.rmtree(package)
    workspaces.prepared(run, APP, "any")
    assert (package / "package.json").exists()


def test_targets_share_a_workspace(tree_of):
    run = Run(tree_of(MONOREPO), 1)
    with workspaces.reserved(run, APP) as first:
        pass
    with workspaces.reserved(run, Target("used", "js", "packages/used")) as second:
        assert first == second


def test_an_ignored_source_is_loaded_and_not_mutated(tree_of):
    files = {".gitignore": "local.js", "packages/app/src/local.js": "", "packages/app/src/b.js": "import './local.js';"}

    layout = engine.layout(Run(tree_of(MONOREPO | files), 1), APP)

    assert "packages/app/src/local.js" in set(layout.code) - set(layout.sources)


def test_a_large_script_is_parsed_only_if_something_loads_it(tree_of):
    large = "1;" * 50_000
    files = {"public/bundle.js": large, "test/helper.js": large, "checks/odd.js": f"it('runs', () => 1);{large}"}
    files["public/chunk.js"] = "1;" * 1000
    files["test/main.test.js"] = "import { a } from '@/test/helper';"

    layout = engine.layout(Run(tree_of(MONOREPO | {f"packages/app/{path}": files[path] for path in files}), 1), APP)

    assert {"packages/app/test/helper.js", "packages/app/checks/odd.js"} < set(layout.code)
    assert {f"packages/app/public/{name}.js" for name in ("bundle", "chunk")} <= set(layout.data) - set(layout.code)


def test_a_small_script_that_nothing_loads_is_parsed_only_if_it_loads_the_code(tree_of):
    files = {"tools/release.js": "require('fs');", "__mocks__/clock.js": "require('../src/main');"}

    layout = engine.layout(Run(tree_of(MONOREPO | {f"packages/app/{path}": files[path] for path in files}), 1), APP)

    assert "packages/app/__mocks__/clock.js" in layout.code
    assert "packages/app/tools/release.js" in set(layout.data) - set(layout.code)


def test_packages_of_ours_that_a_test_wrote_to_are_installed_again_and_shared_no_more(tree_of, monkeypatch):
    def install_one(run, argv, folder, env):
        (folder / "node_modules/left").mkdir(parents=True)
        (folder / "node_modules/left/index.js").write_text("installed")

    def files_of_two_workers():
        run = Run(tree, 1)
        return [workspaces.prepared(run, target, name).root / "node_modules/left/index.js" for name in "ab"]

    monkeypatch.setattr(build, "_run", install_one)
    monkeypatch.setattr(build, "own_stryker", lambda *_: tree.root)
    tree, target = tree_of({"package.json": {"dependencies": {"left": "1"}}}), Target("app", "js", ".")
    first, _ = files_of_two_workers()
    os.utime(next(build.tools_folder().glob("js-packages-*/.done")), (0, 0))
    first.write_text("written by a test")

    first, second = files_of_two_workers()
    assert first.read_text() == "installed"
    first.write_text("written by a test")
    assert second.read_text() == "installed"


@pytest.mark.parametrize(("value", "observations"), [("ordinary", 1), ("made-up-4711", 2)])
def test_a_test_script_that_hands_a_secret_on_is_not_stored(tree_of, monkeypatch, value, observations):
    def find(run, target):
        seen.append(run)
        return script.TestScript(
            "npm test", (), (script.FrameworkLaunch("vitest", (), "", (), "", {"RENAMED": value}),)
        )

    seen, tree = [], tree_of(MONOREPO)
    monkeypatch.setenv("DB_PASSWORD", "made-up-4711")
    monkeypatch.setattr(script, "_find", find)
    for _ in range(2):
        script.script_of(Run(tree, 1), APP)
    assert len(seen) == observations
    assert not any(b"made-up-4711" in file.read_bytes() for file in tree.home.rglob("*.json"))
