"""A JavaScript monorepo with a stand-in for node_modules, so that tests of it install nothing."""

from mutaflow.model.config import Target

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
