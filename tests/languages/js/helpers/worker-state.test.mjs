import assert from "node:assert/strict";
import { test } from "node:test";
import { helperUrl, Scratch } from "./scratch.mjs";

/** Takes the state of a new process, runs the code, and gives the value of the question. */
function after(t, code, question = "state.isUnchanged()") {
  const main = `
    import { createRequire } from "node:module";
    import { workerState } from ${JSON.stringify(helperUrl("worker-state.mjs"))};
    const require = createRequire(import.meta.url);
    const chai = { expect() {}, config: {}, Assertion: class {} };
    const vitest = { chai, expect: { addSnapshotSerializer() {} }, vi: {} };
    // Vitest's expect.extend and addEqualityTesters write to this object.
    const registry = { matchers: {}, customEqualityTesters: [] };
    globalThis[Symbol.for("$$jest-matchers-object")] = registry;
    const state = workerState(vitest);
    ${code};
    process.stdout.write(JSON.stringify(${question}));
    process.exit();`;
  const { stdout, stderr } = new Scratch(t, { "main.mjs": main }).node(["main.mjs"]);
  assert.notEqual(stdout, "", stderr);
  return JSON.parse(stdout);
}

for (const code of [
  "globalThis.leak = 1",
  "Array.prototype.at = () => 1",
  "process.env.LEAK = '1'",
  "process.chdir('..')",
  "process.on('exit', () => {})",
  "process.exitCode = 0",
  "process.stdin.isTTY = true",
  "globalThis.performance = { now: () => 1 }",
  "globalThis.Buffer = class {}",
  "setInterval(() => {}, 1000)",
  "setInterval(() => {}, 1000).unref()",
  "setTimeout(() => {}, 60_000).unref()",
  "require('node:fs').existsSync = () => true",
  "require('node:http')",
  "vitest.expect.addSnapshotSerializer()",
  "registry.matchers.toBeEven = () => {}",
  "registry.customEqualityTesters.push(() => true)",
  "vitest.chai.config.truncateThreshold = 0",
  "vitest.chai.Assertion.prototype.even = () => {}",
]) {
  test(`a worker is changed by ${code}`, (t) => assert.equal(after(t, code), false));
}

test("a worker is unchanged by what is put back, by watched modules and by Vitest's own state", (t) => {
  const code = `
    const { now } = Date;
    Date.now = () => 1;
    Date.now = now;
    clearTimeout(setTimeout(() => {}, 1000));
    process.exitCode = 1;
    process.exitCode = undefined;
    require("node:path");
    globalThis.__vitest_worker__ = {};
    process.env.VITEST_WORKER_ID = "2"`;
  assert.equal(after(t, code), true);
});

test("a package that Node loaded counts, and the project's own modules and Vitest's do not", (t) => {
  const code = `const only = (meta) => state.ownModulesOnly({ idToModuleMap: new Map([["id", { meta }]]) })`;
  const loaded = [{}, { externalize: "node:path" }, { externalize: "/node_modules/vitest/dist/index.js" }];
  const question = `${JSON.stringify([...loaded, { externalize: "/node_modules/lodash/index.js" }])}.map(only)`;
  assert.deepEqual(after(t, code, question), [true, true, true, false]);
});
