import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { helperPath, jsonLines, Scratch } from "./scratch.mjs";

const FRAMEWORK = "node_modules/tester/bin.js";
const FILES = {
  [FRAMEWORK]: `
    console.log(JSON.stringify([process.argv.slice(2), "MUTAFLOW_OBSERVER" in process.env]));
    process.exitCode = Number(process.argv.includes("fails"));`,
  "node_modules/tester-plugin/bin.js": "",
  "lint.js": "process.exitCode = 3;",
  "wrapper.js": `process.exitCode = require("node:child_process").spawnSync(process.execPath, ["lint.js"]).status;`,
};
const ROW = {
  name: "tester",
  packages: ["tester"],
  dropped_flags: ["--coverage", "--watch"],
  added_flags: ["--run"],
};
const REQUEST = { frameworks: [ROW], skip_tests: false, ignore_failures: false, skipped_steps: [] };

function observe(t, args, changes = () => ({})) {
  const scratch = new Scratch(t, FILES);
  scratch.write("request.json", { ...REQUEST, ...changes(scratch) });
  const preload = `--require ${JSON.stringify(helperPath("observer.cjs"))}`;
  const env = { MUTAFLOW_OBSERVER: scratch.folder, NODE_OPTIONS: preload };
  const records = (name) => (existsSync(scratch.path(name)) ? jsonLines(scratch.read(name)) : []);
  return { ...scratch.node(args, { env }), records, scratch };
}

test("a framework's launch is recorded less the dropped flags, and is not run", (t) => {
  const args = ["--coverage", "true", "--watch=false", "--coverage.enabled", "--coverage.provider", "v8", "true"];
  const { stdout, status, records, scratch } = observe(t, [FRAMEWORK, ...args], () => ({ skip_tests: true }));
  const [launch] = records("launches");
  assert.deepEqual([stdout, status], ["", 0]);
  assert.deepEqual([launch.framework, launch.entry, launch.cwd], ["tester", scratch.path(FRAMEWORK), scratch.folder]);
  assert.deepEqual(launch.args, ["--coverage.provider", "v8", "true"]);
  assert.ok(!("MUTAFLOW_OBSERVER" in launch.env));
});

test("a framework that runs gets our flags, and its children are not watched", (t) => {
  const { stdout, records } = observe(t, [FRAMEWORK, "--watch", "a.js"]);
  assert.deepEqual(JSON.parse(stdout), [["a.js", "--run"], false]);
  assert.deepEqual(records("runs"), ["started", "passed"]);
});

test("a framework's failure is never ignored", (t) => {
  const { status, records } = observe(t, [FRAMEWORK, "fails"], () => ({ ignore_failures: true }));
  assert.deepEqual([status, records("runs")], [1, ["started"]]);
});

test("a package whose name only starts like a framework's is a step", (t) => {
  const { records } = observe(t, ["node_modules/tester-plugin/bin.js"]);
  assert.deepEqual([records("steps").length, records("runs")], [1, []]);
});

for (const ignore_failures of [false, true]) {
  test(`a step that fails is recorded with its parent, and is ${ignore_failures ? "" : "not "}ignored`, (t) => {
    const { status, records } = observe(t, ["wrapper.js"], () => ({ ignore_failures }));
    const [wrapper, lint] = records("steps");
    assert.deepEqual([wrapper.parent, lint.parent, records("failed")[0]], [null, wrapper.pid, lint.pid]);
    assert.equal(status, ignore_failures ? 0 : 3);
  });
}

test("a step that is skipped does not run", (t) => {
  const changes = (scratch) => ({ skipped_steps: [`${scratch.path("lint.js")} .`] });
  const { status, records } = observe(t, ["lint.js", "."], changes);
  assert.deepEqual([status, records("steps")], [0, []]);
});
