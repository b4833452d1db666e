"""From `init` to verdicts under `ng test`, with each of the two runners that Angular offers."""

import json
import shutil

import pytest
from driving import Project

pytestmark = [pytest.mark.engine, pytest.mark.matrix]

ANGULAR = ("build", "cli", "common", "compiler", "compiler-cli", "core", "platform-browser")
PACKAGES = {
    **{f"@angular/{name}": "^22.3.0" for name in ANGULAR},
    **{"rxjs": "7.8.2", "tslib": "^2.8.0", "typescript": "6.0.3", "vitest": "4.1.12", "jsdom": "27.4.0"},
    **{"karma": "^6.4.0", "karma-jasmine": "^5.1.0", "karma-chrome-launcher": "^3.2.0", "@types/jasmine": "^5.1.0"},
}
# One function has a test, one has its type used by other code, and one has its type used by a template.
FILES = {
    "src/total.ts": """import { Component } from '@angular/core';
export function tested() { return 3; }
export function typed() { return 4; }
@Component({ selector: 'app-total', template: '{{ shown().toFixed() }}' })
export class Total { shown() { return 5; } }
""",
    "src/main.ts": "import { typed } from './total';\nexport const count: number = typed();\n",
    "src/total.spec.ts": "import { tested } from './total';\nit('is 3', () => expect<unknown>(tested()).toBe(3));\n",
    "karma.conf.js": """module.exports = (config) => config.set({
  frameworks: ['jasmine'],
  plugins: [require('karma-jasmine'), require('karma-chrome-launcher')],
  listenAddress: '127.0.0.1',
  browsers: ['Quiet'],
  customLaunchers: { Quiet: { base: 'ChromeHeadless', flags: [
    '--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost',
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ] } },
});
""",
}


@pytest.mark.parametrize(
    ("builder", "options", "types", "in_a_template"),
    [
        ("unit-test", {}, "vitest/globals", "CompileError"),
        ("karma", {"karmaConfig": "karma.conf.js"}, "jasmine", "Survived"),  # it compiles no template ahead of time
    ],
    ids=["vitest", "karma"],
)
def test_only_a_test_kills_and_never_the_compiler(tmp_path, builder, options, types, in_a_template):
    build = {"options": {"browser": "src/main.ts", "tsConfig": "tsconfig.json"}, "configurations": {"development": {}}}
    architect = {
        "build": {"builder": "@angular/build:application", **build},
        "test": {"builder": f"@angular/build:{builder}", "options": {"tsConfig": "tsconfig.json", **options}},
    }
    application = {"projectType": "application", "root": "", "sourceRoot": "src", "architect": architect}
    compiler = {"strict": True, "target": "ES2022", "module": "preserve", "skipLibCheck": True, "types": [types]}
    documents = {
        "package.json": {"name": "shop", "scripts": {"test": "ng test"}, "devDependencies": PACKAGES},
        "angular.json": {"version": 1, "cli": {"analytics": False}, "projects": {"shop": application}},
        "tsconfig.json": {"compilerOptions": compiler, "include": ["src"]},
    }
    project = Project(tmp_path)
    for path, text in (FILES | {path: json.dumps(keys) for path, keys in documents.items()}).items():
        project.write(path, text)
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), "")

    project.run("init", expect=0)
    project.run("baseline", env={"CHROME_BIN": browser}, expect=0)

    mutants = json.loads(project.read("StrykerOutput/mutation-report.json"))["files"]["src/total.ts"]["mutants"]
    verdicts = {mutant["location"]["start"]["line"]: mutant["status"] for mutant in mutants}
    assert verdicts == {2: "Killed", 3: "Survived", 5: in_a_template}
