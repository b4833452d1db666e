// The drivers and their loop, each on a stand-in for its framework that gives set results.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { helperPath, Scratch } from "./scratch.mjs";

/** Has the driver do its runs, and gives the last report. */
function serve(scratch, request, runs = 1) {
  const args = [...scratch.obeying(request), helperPath("serve.cjs")];
  const { stderr } = scratch.node(args, { input: "\n".repeat(runs) });
  assert.equal(stderr, "");
  return JSON.parse(scratch.read("report.json"));
}

test("the loop opens its driver once, and does a run for each line", (t) => {
  const driver = `
    let opened = 0, runs = 0;
    exports.open = () => (opened++, ({ mutant }) => ({ opened, runs: ++runs, mutant }));`;
  const report = serve(new Scratch(t, { "driver.cjs": driver }), { mutant: "7" }, 3);
  assert.deepEqual(report, { opened: 1, runs: 3, mutant: "7" });
});

test("a driver that throws ends the loop with no report", (t) => {
  const scratch = new Scratch(t, { "driver.cjs": `exports.open = () => { throw new Error("as asked"); };` });
  const { status, stderr } = scratch.node([...scratch.obeying({}), helperPath("serve.cjs")], { input: "\n" });
  assert.match(stderr, /as asked/);
  assert.deepEqual([status, existsSync(scratch.path("report.json"))], [1, false]);
});

function jest(t, results, meanwhile = "") {
  const scratch = new Scratch(t, {
    "node_modules/jest-cli/index.js": "exports.buildArgv = async () => ({ watch: true, bail: 1 });",
    "node_modules/@jest/core/index.js": `
      exports.runCLI = async (argv) => {
        require("node:fs").writeFileSync("argv.json", JSON.stringify(argv));
        ${meanwhile};
        return { results: ${JSON.stringify(results)} };
      };`,
  });
  const request = { driver: helperPath("jest.cjs"), entry: scratch.path("jest.js"), args: [], files: ["a.test.js"] };
  return { ...serve(scratch, request), argv: JSON.parse(scratch.read("argv.json")) };
}

const JEST_PASSES = { success: true, testResults: [{ testFilePath: "a.test.js", testResults: [] }] };

test("Jest runs the requested files once, and stays up", (t) => {
  const { argv, failure, stays_up } = jest(t, JEST_PASSES);
  assert.deepEqual([argv._, argv.watch, argv.bail, failure, stays_up], [["a.test.js"], false, 0, "", true]);
});

test("Jest's failures lose their colours, their stacks are kept apart, and skipped tests are left out", (t) => {
  const cases = [
    { fullName: "fails", status: "failed", duration: 500, failureMessages: ["\x1b[31mwrong\x1b[0m\n    at f (a.js)"] },
    { fullName: "is skipped", status: "pending" },
  ];
  const broken = { testFilePath: "b.test.js", testResults: [], testExecError: {}, failureMessage: "no module" };
  const report = jest(t, { success: false, testResults: [{ testFilePath: "a.test.js", testResults: cases }, broken] });
  const stack = "wrong\n    at f (a.js)";
  assert.deepEqual(report.tests, [{ file: "a.test.js", name: "fails", seconds: 0.5, failure: "wrong", stack }]);
  assert.equal(report.failure, "b.test.js: no module");
});

test("a failure of Jest that no test explains is still one", (t) => {
  assert.equal(jest(t, { ...JEST_PASSES, success: false }).failure, "Jest reported a failure");
});

test("Jest does not stay up after a timer was left, or source code ran outside a test file", (t) => {
  const dirty = jest(t, JEST_PASSES, "setInterval(() => {}, 1000); setInterval(() => {}, 1000)");
  assert.deepEqual([dirty.stays_up, dirty.dirty_files], [false, ["a.test.js"]]);
  const loaded = jest(t, JEST_PASSES, "__stryker__");
  assert.deepEqual([loaded.stays_up, loaded.reloads], [false, false]);
});

function vitest(t, { config = {}, version = "4.1.0", result = "pass", meanwhile = "" } = {}) {
  const scratch = new Scratch(t, {
    "node_modules/vitest/package.json": { type: "module", exports: { "./node": "./node.js", "./worker": "./node.js" } },
    "node_modules/vitest/node.js": `
      export const version = "${version}";
      export class ForksPoolWorker {}
      export const parseCLI = () => ({ filter: [], options: {} });
      const config = { pool: "forks", isolate: true, ...${JSON.stringify(config)} };
      const result = { state: "${result}", duration: 500, errors: [{ message: "wrong" }] };
      const tasks = [{ name: "adds", suite: { name: "sums" }, result }, { name: "is skipped" }];
      const moduleGraph = { fileToModulesMap: new Map(), getModulesByFile() {} };
      const project = { config, vite: { moduleGraph } };
      let ran = [];
      export const createVitest = async () => ({
        config,
        projects: [project],
        report() {},
        close() {},
        getRelevantTestSpecifications: () => ["a.test.js", "b.test.js"].map((moduleId) => ({ project, moduleId })),
        runTestSpecifications(chosen) {
          ran = chosen.map(({ moduleId }) => ({ filepath: moduleId, tasks }));
          ${meanwhile};
        },
        state: {
          filesMap: new Map(),
          idMap: new Map(),
          getFiles: () => ran,
          getUnhandledErrors: () => [{ type: "Unhandled Rejection", message: "late" }],
        },
      });`,
  });
  const file = scratch.path("b.test.js");
  const request = { driver: helperPath("vitest.cjs"), entry: scratch.path("vitest.js"), args: [], watched: [] };
  return { ...serve(scratch, { ...request, files: [file] }), file };
}

test("Vitest runs the requested files, and each test that ran has its full name", (t) => {
  const { tests, file, stays_up, reloads } = vitest(t, { result: "fail" });
  assert.deepEqual(tests, [{ file, name: "sums adds", seconds: 0.5, failure: "wrong", stack: "" }]);
  assert.deepEqual([stays_up, reloads], [true, true]);
});

test("an unhandled error fails a run of Vitest whose tests pass", (t) => {
  assert.equal(vitest(t, { meanwhile: "process.exitCode = 1" }).failure, "Unhandled Rejection: late");
});

for (const [what, setting, expected] of [
  ["files that share a worker", { config: { isolate: false } }, [false, false, true]],
  ["a global set-up", { config: { globalSetup: "setup.js" } }, [false, false, false]],
  ["source code that ran in the driver", { meanwhile: "__stryker__" }, [false, false, false]],
  ["an untested version", { version: "2.1.0" }, [true, false, false]],
]) {
  test(`Vitest gets no warm runs with ${what}`, (t) => {
    const { stays_up, reloads, shares_memory } = vitest(t, setting);
    assert.deepEqual([stays_up, reloads, shares_memory], expected);
  });
}

function mocha(t, request, events = "") {
  const main = `
    const Reporter = require(${JSON.stringify(helperPath("mocha.cjs"))});
    const runner = new (require("node:events"))();
    const suites = ["a.js", "b.js", "c.js"].map((file) => ({ file }));
    runner.suite = { suites, tests: [], eachTest(visit) { this.suites.forEach(visit); } };
    const runnable = (type, title) => ({ type, title, file: "a.js", parent: suites[0], fullTitle: () => title });
    const say = () => console.log(JSON.stringify(Reporter.currentTest() ?? null));
    new Reporter(runner);
    runner.emit("start");
    ${events}`;
  const scratch = new Scratch(t, { "main.cjs": main });
  const { stdout } = scratch.node([...scratch.obeying({ driver: helperPath("mocha.cjs"), ...request }), "main.cjs"]);
  return { ...JSON.parse(scratch.read("report.json")), said: stdout.split("\n").filter(Boolean) };
}

test("Mocha runs the requested files, backwards if asked", (t) => {
  assert.deepEqual(mocha(t, { files: ["a.js", "c.js"], backwards: true }).files, ["c.js", "a.js"]);
});

test("under Mocha a failed hook fails the run, and no test", (t) => {
  const events = `
    runner.emit("fail", runnable("test", "adds"), new Error("wrong"));
    runner.emit("fail", runnable("hook", "after all"), "thrown");`;
  const { tests, failure } = mocha(t, {}, events);
  const [{ stack }] = tests;
  assert.match(stack, /^Error: wrong\n +at .*main\.cjs/);
  assert.deepEqual(tests, [{ file: "a.js", name: "adds", seconds: 0, failure: "wrong", stack }]);
  assert.equal(failure, "after all: thrown");
});

test("under Mocha a hook for each test belongs to the test, and a hook for all to the file", (t) => {
  const events = `
    runner.emit("test", runnable("test", "adds"));
    for (const title of ['"after each" hook', '"after all" hook']) {
      runner.emit("hook", runnable("hook", title));
      say();
    }
    runner.emit("end");
    say();`;
  assert.deepEqual(mocha(t, {}, events).said, ['["a.js","adds"]', '["a.js",null]', "null"]);
});

function nodeTest(t, events) {
  const main = `require(${JSON.stringify(helperPath("node-test.cjs"))})(${JSON.stringify(events)}).next();`;
  const scratch = new Scratch(t, { "main.cjs": main });
  scratch.node([...scratch.obeying({ driver: helperPath("node-test.cjs") }), "main.cjs"]);
  return JSON.parse(scratch.read("report.json"));
}

test("node:test's driver needs a Node that says where each file ends", (t) => {
  const data = { name: "adds", file: "a.js", details: { duration_ms: 0 } };
  const events = ["test:start", "test:pass", "test:summary"].map((type) => ({ type, data }));
  const { files, failure } = nodeTest(t, events);
  assert.deepEqual([files, failure], [["a.js"], ""]);
  assert.match(nodeTest(t, events.slice(0, 2)).failure, /does not say where a test file ends/);
});
