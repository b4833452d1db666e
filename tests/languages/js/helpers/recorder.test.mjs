import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonLines, Scratch } from "./scratch.mjs";

const FILES = {
  "driver.cjs": `
    exports.packages = { own: /^frame$/, scanner: "index" };
    exports.currentTest = (global) => global.place;`,
  "data.txt": "",
  "lib.cjs": "",
  ...Object.fromEntries(
    ["frame", "index", "other"].map((name) => [
      `node_modules/${name}/index.js`,
      `exports.read = (path) => require("node:fs").readFileSync(path);
       exports.later = () => setImmediate(() => process.env.${name.toUpperCase()});`,
    ]),
  ),
};

/** Runs the code, and gives what it printed and the records of these kinds, with short paths. */
function run(t, kinds, code, request = {}) {
  const scratch = new Scratch(t, { ...FILES, "main.cjs": `const fs = require("node:fs"); ${code}` });
  scratch.write("recording.json", { home: scratch.folder, framework_packages: ["frame"] });
  const { stdout, stderr } = scratch.node([...scratch.obeying(request), "main.cjs"]);
  assert.equal(stderr, "");
  const short = (record) => record.join(" ").replace(scratch.folder, ".").replaceAll("\\", "/").trim();
  const records = jsonLines(scratch.read("records.jsonl")).filter(([what]) => kinds.includes(what));
  return { stdout, records: records.map(short).filter((line) => !line.includes("main.cjs")) };
}

test("a probe is written once, and at once, so that a kill loses nothing", (t) => {
  const code = `__mutaflow__(1); __mutaflow__(1); __mutaflow__(2); process.kill(process.pid, "SIGKILL");`;
  assert.deepEqual(run(t, ["ran"], code).records, ["ran 1 test", "ran 2 test"]);
});

test("with coverage, each test is credited with its probes", (t) => {
  const code = `for (const name of ["a", "b"]) { globalThis.place = ["f", name]; __mutaflow__(1); __mutaflow__(1); }`;
  assert.deepEqual(run(t, ["ran"], code, { coverage: true }).records, ["ran 1 test f a", "ran 1 test f b"]);
});

test("a new context has probes, and a kept thread records anew after a refresh", (t) => {
  const code = `
    const vm = require("node:vm");
    vm.runInContext("__mutaflow__(1)", vm.createContext({}));
    __mutaflow__(2); require("./preload.cjs").refresh(); __mutaflow__(2);`;
  assert.deepEqual(run(t, ["ran"], code).records, ["ran 1 test", "ran 2 test", "ran 2 test"]);
});

test("files, absent files and folders are seen however they are named", (t) => {
  const code = `
    fs.promises.readFile(require("node:url").pathToFileURL("data.txt"));
    fs.existsSync("absent"); fs.readdirSync("."); fs.readdirSync(".", { recursive: true });
    fs.existsSync(process.execPath);`;
  const { records } = run(t, ["file", "place", "folder", "tree"], code);
  assert.deepEqual(records.slice(0, 4), ["file ./data.txt test", "place ./absent test", "folder . test", "tree . test"]);
});

test("a test's read of a module is told from a loader's, a framework's and its index's", (t) => {
  const code = `
    require("./lib.cjs");
    for (const name of ["frame", "index", "other"]) require(name).read("lib.cjs");`;
  const records = run(t, ["file"], code).records.filter((line) => line.includes("lib.cjs"));
  assert.deepEqual(records, ["loader", "tool", "scanner", "test"].map((reader) => `file ./lib.cjs ${reader}`));
});

test("a package is seen to load, by require and by import", (t) => {
  const { records } = run(t, ["file"], `require("frame"); import("other");`);
  assert.deepEqual(records, ["file ./node_modules/frame loader", "file ./node_modules/other loader"]);
});

test("a source that is read to describe an error is no test's read", (t) => {
  const code = `Error.prepareStackTrace = () => fs.readFileSync("lib.cjs"); new Error().stack;`;
  assert.deepEqual(run(t, ["file"], code).records, ["file ./lib.cjs tool"]);
});

test("variables count by name, a copy of all counts once, and the framework's own do not count", (t) => {
  const code = `
    process.env.SET = 1;
    console.log(process.env.ONE, "TWO" in process.env, { ...process.env }.SET);
    require("frame").later(); require("other").later();`;
  const { stdout, records } = run(t, ["variable", "environment"], code);
  assert.equal(stdout, "undefined false 1\n");
  assert.deepEqual(records, ["variable ONE test", "variable TWO test", "environment  test", "variable OTHER test"]);
});

test("the text of a function is recorded by its probes", (t) => {
  const code = `String(() => 1); String(() => globalThis.__mutaflow__?.(1234567890));`;
  assert.deepEqual(run(t, ["text"], code).records, ["text 1234567890 test"]);
});

test("a process that starts to record late says so", (t) => {
  const code = `require("node:child_process").execFileSync(process.execPath, ["-e", "require('./preload.cjs')"]);`;
  assert.deepEqual(run(t, ["unseen"], code).records, ["unseen  test"]);
});
