import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonLines, Scratch } from "./scratch.mjs";

// What Stryker's code does at each mutant, in short.
const PRELUDE = `
  const reach = (id) => {
    const { static: counts } = __stryker__.mutantCoverage;
    counts[id] = (counts[id] ?? 0) + 1;
    return __stryker__.activeMutant === id && ++__stryker__.hitCount > 0;
  };
  const mutantSwitch = require("./preload.cjs");
  const changeRequest = (changes) =>
    require("node:fs").writeFileSync("request.json", JSON.stringify({ ...mutantSwitch.request(), ...changes }));
  const say = (...values) => process.stdout.write(JSON.stringify(values));
`;

function run(t, request, code, hits = "") {
  const driver = "exports.currentTest = (global) => global.place;";
  const scratch = new Scratch(t, { "driver.cjs": driver, "hits.jsonl": hits, "main.cjs": PRELUDE + code });
  const { stdout, stderr, status } = scratch.node([...scratch.obeying(request), "main.cjs"]);
  assert.equal(stderr, "");
  return { said: stdout && JSON.parse(stdout), status, hits: scratch.read("hits.jsonl") };
}

test("only the requested mutant is on, and nothing is recorded", (t) => {
  const { said, hits } = run(t, { mutant: "2" }, `say(reach("1"), reach("2"))`);
  assert.deepEqual([said, hits], [[false, true], ""]);
});

test("with no mutant, Stryker's code is kept from looking in the environment", (t) => {
  assert.deepEqual(run(t, {}, "say(__stryker__.activeMutant === null)").said, [true]);
});

test("code cannot replace the switch", (t) => {
  assert.deepEqual(run(t, { mutant: "1" }, `globalThis.__stryker__ = {}; say(reach("1"))`).said, [true]);
});

test("a new context reads the request at its first use, and does not count as a use of the process", (t) => {
  const code = `
    const vm = require("node:vm");
    const context = vm.createContext({});
    changeRequest({ mutant: "2" });
    say(vm.runInContext("__stryker__.activeMutant", context), mutantSwitch.wasUsed());`;
  assert.deepEqual(run(t, { mutant: "1" }, code).said, ["2", false]);
});

test("code that holds the switch follows a new request only after a refresh", (t) => {
  const code = `
    const held = __stryker__;
    changeRequest({ mutant: "2" });
    const before = held.activeMutant;
    mutantSwitch.refresh();
    say(before, held.activeMutant, mutantSwitch.wasUsed());`;
  assert.deepEqual(run(t, { mutant: "1" }, code).said, ["1", "2", true]);
});

test("each test is credited once with each mutant, even if it mocks JSON", (t) => {
  const code = `
    JSON.stringify = JSON.parse = null;
    reach("1");
    for (const name of ["one", "two"]) {
      globalThis.place = ["a.test.js", name];
      reach("2");
      reach("2");
    }`;
  const expected = [["1", null, null], ["2", "a.test.js", "one"], ["2", "a.test.js", "two"]];
  assert.deepEqual(jsonLines(run(t, { coverage: true }, code).hits), expected);
});

test("a mutant in a hot loop is marked once", (t) => {
  const { hits } = run(t, { coverage: true, hot_loop: 3 }, `for (const id of "11111122") reach(id)`);
  assert.deepEqual(jsonLines(hits).filter((record) => record.length === 1), [["1"]]);
});

const LOOP = `for (let round = 0; round < 200_000; round++) reach("2"); say("ended")`;
const LIMITED = { mutant: "1", rounds: 1000, least_seconds: 0 };

for (const mutant of ["2", "1"]) {
  test(`a loop past its rounds ends the process, with mutant ${mutant} on`, (t) => {
    const { said, status, hits } = run(t, { ...LIMITED, mutant }, LOOP);
    assert.deepEqual([said, status === 0, hits], ["", false, "infinite loop"]);
  });
}

for (const [why, change] of [
  ["was hot in the clean run", { hot: ["2"] }],
  ["has not yet had its time", { least_seconds: 1000 }],
  ["has no limit", { rounds: 0 }],
]) {
  test(`a loop goes on that ${why}`, (t) => {
    assert.deepEqual(run(t, { ...LIMITED, ...change }, LOOP).said, ["ended"]);
  });
}

test("once a process of the run has given up, the next one ends at once", (t) => {
  assert.equal(run(t, LIMITED, `reach("1"); say("ended")`, "infinite loop").said, "");
});
