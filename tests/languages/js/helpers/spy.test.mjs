import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { helperPath, jsonLines, Scratch } from "./scratch.mjs";

const FRAMEWORK = "node_modules/tester/bin.js";
const FILES = {
  [FRAMEWORK]: `
    console.log(JSON.stringify([process.argv.slice(2), "MUTAFLOW_SPY" in process.env]));
    process.exitCode = Number(process.argv.includes("fails"));`,
  "node_modules/tester-plugin/bin.js": "",
  "lint.js": "process.exitCode = 3;",
  "wrapper.js": `process.exitCode = require("node:child_process").spawnSync(process.execPath, ["lint.js"]).status;`,
};
const ROW = { name: "tester", packages: ["tester"], drops: ["--coverage", "--watch"], adds: ["--run"] };

function spyOn(t, args, order = () => ({})) {
  const scratch = new Scratch(t, FILES);
  scratch.write("order.json", { frameworks: [ROW], skip: false, forgives: false, left_out: [], ...order(scratch) });
  const env = { MUTAFLOW_SPY: scratch.folder, NODE_OPTIONS: `--require ${JSON.stringify(helperPath("spy.cjs"))}` };
  const records = (name) => (existsSync(scratch.path(name)) ? jsonLines(scratch.read(name)) : []);
  return { ...scratch.node(args, { env }), records, scratch };
}

test("a framework's launch is recorded less the dropped flags, and is not run", (t) => {
  const args = ["--coverage", "true", "--watch=false", "--coverage.enabled", "--coverage.provider", "v8", "true"];
  const { stdout, status, records, scratch } = spyOn(t, [FRAMEWORK, ...args], () => ({ skip: true }));
  const [launch] = records("launches");
  assert.deepEqual([stdout, status], ["", 0]);
  assert.deepEqual([launch.framework, launch.entry, launch.cwd], ["tester", scratch.path(FRAMEWORK), scratch.folder]);
  assert.deepEqual(launch.args, ["--coverage.provider", "v8", "true"]);
  assert.ok(!("MUTAFLOW_SPY" in launch.env));
});

test("a framework that runs gets our flags, and its children are not watched", (t) => {
  const { stdout, records } = spyOn(t, [FRAMEWORK, "--watch", "a.js"]);
  assert.deepEqual(JSON.parse(stdout), [["a.js", "--run"], false]);
  assert.deepEqual(records("runs"), ["started", "passed"]);
});

test("a framework's failure is never forgiven", (t) => {
  const { status, records } = spyOn(t, [FRAMEWORK, "fails"], () => ({ forgives: true }));
  assert.deepEqual([status, records("runs")], [1, ["started"]]);
});

test("a package whose name only starts like a framework's is a step", (t) => {
  const { records } = spyOn(t, ["node_modules/tester-plugin/bin.js"]);
  assert.deepEqual([records("steps").length, records("runs")], [1, []]);
});

for (const forgives of [false, true]) {
  test(`a step that fails is recorded with its parent, and is ${forgives ? "" : "not "}forgiven`, (t) => {
    const { status, records } = spyOn(t, ["wrapper.js"], () => ({ forgives }));
    const [wrapper, lint] = records("steps");
    assert.deepEqual([wrapper.parent, lint.parent, records("failed")[0]], [null, wrapper.pid, lint.pid]);
    assert.equal(status, forgives ? 0 : 3);
  });
}

test("a step that is left out does not run", (t) => {
  const { status, records } = spyOn(t, ["lint.js", "."], (scratch) => ({ left_out: [`${scratch.path("lint.js")} .`] }));
  assert.deepEqual([status, records("steps")], [0, []]);
});
