import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { on, once } from "node:events";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { helperPath, Scratch } from "./scratch.mjs";

// Vitest's worker, in short. A test file is a piece of code, which may fetch modules.
const WORKER = `
  let channel;
  let calls = 0;
  const fetchModule = (name) =>
    new Promise((resolve) => {
      channel.on((message) => message.t === "s" && resolve(message.r.code));
      channel.post({ m: "fetch", i: ++calls, a: [name] });
    });
  export const setupEnvironment = () => {};
  export async function runBaseTests(_, { ctx }) {
    for (const { code } of ctx.files) ctx.value = await eval(code);
  }
  export function init(given) {
    channel = given;
    channel.on(async ({ code }) => {
      if (code === undefined) return;
      const worker = { ctx: { files: [{ code, filepath: "a.js" }], environment: { name: "node" } }, evaluatedModules: { idToModuleMap: new Map() } };
      await channel.runTests(worker);
      channel.off();
      channel.post({ type: "stopped", value: worker.ctx.value });
    });
    channel.post({ type: "ready" });
  }`;

/** Starts a worker, and gives the function that runs one file in it. */
async function start(t) {
  let child;
  t.after(async () => child.kill() && (await once(child, "exit")));
  const scratch = new Scratch(t, {
    "driver.cjs": "",
    "package.json": { type: "module" },
    "worker.js": WORKER,
    "index.js": "export const chai = { expect() {} }, expect = {}, vi = {};",
  });
  const env = { ...process.env, MUTAFLOW_VITEST: pathToFileURL(scratch.path("worker.js")).href };
  child = fork(helperPath("warm-worker.mjs"), { execArgv: scratch.obeying({ mutant: "1" }), env, stdio: "pipe" });
  const messages = on(child, "message", { close: ["exit"] });
  await messages.next();
  async function run(code) {
    const fetched = [];
    child.send({ code });
    for (;;) {
      const [message] = (await messages.next()).value;
      if (message.type === "stopped") return { ...message, fetched };
      fetched.push(message.a[0]);
      child.send({ t: "s", i: message.i, r: { code: `code of ${message.a[0]}` } });
    }
  }
  return { run, scratch };
}

test("each file obeys the current request, and the worker says when it is no longer clean", async (t) => {
  const { run, scratch } = await start(t);
  const first = await run("__stryker__.activeMutant");
  scratch.obeying({ mutant: "2" });
  const second = await run("globalThis.leak = __stryker__.activeMutant");
  assert.deepEqual([first.value, first.outcome.condition], ["1", "clean"]);
  assert.deepEqual([second.value, second.outcome.condition], ["2", "traced"]);
});

test("Vite is asked for each module once", async (t) => {
  const { run } = await start(t);
  const results = [await run("fetchModule('a')"), await run("fetchModule('b')"), await run("fetchModule('a')")];
  assert.deepEqual(results.map(({ value }) => value), ["code of a", "code of b", "code of a"]);
  assert.deepEqual(results.map(({ fetched }) => fetched), [["a"], ["b"], []]);
});
