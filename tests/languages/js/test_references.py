from js_projects import APP, MONOREPO

from mutaflow.languages.js import engine
from mutaflow.system.run import Run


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
