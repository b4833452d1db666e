import assert from "node:assert/strict";
import { test } from "node:test";
import { helperUrl, Scratch } from "./scratch.mjs";

const FILES = {
  "node_modules/counter/index.js": "module.exports = require('./inner.js');",
  "node_modules/counter/inner.js": "let count = 0; exports.next = () => ++count;",
  "node_modules/modern/package.json": { type: "module", exports: "./index.js" },
  "node_modules/modern/index.js": "let count = 0; export const next = () => ++count;",
  "node_modules/shared/index.js": "let count = 0; exports.next = () => ++count;",
  "framework.cjs": "require('shared');",
  "own.mjs": "let count = 0; export const next = () => ++count;",
};

/** Does each run in one new process. It gives what became of the worker, with the value of the run. */
function runs(t, ...list) {
  const main = `
    import { createRequire } from "node:module";
    import { WorkerState } from ${JSON.stringify(helperUrl("worker-state.mjs"))};
    const require = createRequire(import.meta.url);
    const [matchers, expect] = [{ list: [] }, { addSerializer() {} }];
    const framework = { objects: [matchers, matchers.list], hidingState: [[expect, "addSerializer"]] };
    const state = new WorkerState(/^$/);
    require("./framework.cjs");
    const outcomes = [];
    for (const [code, options] of [${list.map(([code, options]) => `[async () => ${code}, ${JSON.stringify(options)}]`)}]) {
      state.begin(framework, options);
      const value = await code();
      outcomes.push({ value: typeof value === "object" ? undefined : value, ...(await state.end()) });
    }
    process.stdout.write(JSON.stringify(outcomes));
    process.exit();`;
  const { stdout, stderr } = new Scratch(t, { ...FILES, "main.mjs": main }).node(["main.mjs"]);
  assert.notEqual(stdout, "", stderr);
  return JSON.parse(stdout);
}

const TRACES = [
  ["globalThis.leak = 1", "'leak' in globalThis"],
  ["Array.prototype.at = () => 1", "[2].at(0) === 1"],
  ["delete Math.hypot", "!Math.hypot"],
  ["process.env.LEAK = '1'", "'LEAK' in process.env"],
  ["process.chdir('..')", "process.cwd() !== import.meta.dirname"],
  ["process.on('leak', () => {})", "process.listenerCount('leak') > 0"],
  ["process.exitCode = 0", "process.exitCode === 0"],
  ["process.stdin.isTTY = true", "process.stdin.isTTY === true"],
  ["globalThis.performance = { now: () => 1 }", "performance.now() === 1"],
  ["performance.mark('leak')", "performance.getEntries().length > 0"],
  ["matchers.timer = setInterval(() => {}, 1000)", "process.getActiveResourcesInfo().includes('Timeout')"],
  ["setTimeout(() => {}, 60_000).unref()", "false"],
  ["require('node:fs').watch('.')", "process.getActiveResourcesInfo().includes('FSEventWrap')"],
  ["require('node:fs').existsSync = () => true", "require('node:fs').existsSync('absent')"],
  ["require('node:http').globalAgent.maxSockets = 7", "require('node:http').globalAgent.maxSockets === 7"],
  ["require('node:events').defaultMaxListeners = 7", "require('node:events').defaultMaxListeners === 7"],
  ["matchers.list.push(1)", "matchers.list.length > 0"],
  ["require('counter').next()", "require('counter').next() > 1"],
  ["require('shared').next()", "require('shared').next() > 1"],
  ["(await import('counter')).next()", "(await import('counter')).next() > 1"],
  ["(await import('modern')).next()", "(await import('modern')).next() > 1"],
];

test("each trace is seen, and is gone in the next run", (t) => {
  const outcomes = runs(t, ...TRACES.flatMap(([leave, isThere]) => [[`(${leave})`], [isThere]]));
  const seen = TRACES.map(([leave], index) => [leave, outcomes[2 * index].leftATrace, outcomes[2 * index + 1].value]);
  assert.deepEqual(seen, TRACES.map(([leave]) => [leave, true, false]));
  assert.deepEqual([...new Set(outcomes.map(({ condition }) => condition))], ["traced"]);
});

test("a run that keeps packages still gets the project's own modules afresh", (t) => {
  const code = "[(await import('modern')).next(), require('counter').next(), (await import('./own.mjs')).next()].join()";
  const outcomes = runs(t, [code], [code, { keepsPackages: true }], [code]);
  assert.deepEqual(outcomes.map(({ value }) => value), ["1,1,1", "2,2,1", "1,1,1"]);
});

for (const code of ["expect.addSerializer()", "Object.freeze(Math)", "require('modern')"]) {
  test(`a worker is stuck after ${code}`, (t) => assert.equal(runs(t, [code])[0].condition, "stuck"));
}

test("a worker is never clean after a window", (t) => {
  assert.equal(runs(t, ["1", { hasWindow: true }])[0].condition, "traced");
});

test("a worker stays clean after what is put back, transparent modules and Vitest's own state", (t) => {
  const code = `{
    const { now } = Date;
    Date.now = () => 1;
    Date.now = now;
    clearTimeout(setTimeout(() => {}, 1000));
    process.exitCode = 1;
    process.exitCode = undefined;
    require("node:path");
    globalThis.__vitest_worker__ = {};
    process.env.VITEST_WORKER_ID = "2";
  }`;
  assert.equal(runs(t, [code])[0].condition, "clean");
});
