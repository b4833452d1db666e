// Vitest's worker, started and stopped many times in one process or thread.
// Vitest loads the project's modules afresh for each test file.
import { parentPort } from "node:worker_threads";
import mutantSwitch from "./switch.cjs";
import { workerState } from "./worker-state.mjs";

const channel = parentPort ?? process;
const send = parentPort ? parentPort.postMessage.bind(parentPort) : process.send.bind(process);
// Tests may mock these, so they are taken now.
const { exit } = process;
const { stringify } = JSON;
const later = setImmediate;

// Vitest 4.1 takes its own setTimeout as it loads, and leaves a timer behind that must not pass for the tests'.
const { setTimeout } = globalThis;
globalThis.setTimeout = (...given) => setTimeout(...given).unref();
const { init, runBaseTests, setupEnvironment } = await import(process.env.MUTAFLOW_VITEST);
globalThis.setTimeout = setTimeout;

/** Vitest 4.1 keeps every file's test runner, so a worker only grows. */
const MOST_FILES = 250;
const listeners = [];
let state;
let files = 0;
let isClean = false;

async function runTests(worker, traces) {
  isClean = false;
  mutantSwitch.refresh();
  if (!state) {
    // With no file, Vitest only sets its own globals up.
    await runBaseTests("run", { ...worker, ctx: { ...worker.ctx, files: [] } }, traces);
    process.exit = exit;
    state = workerState(await import(new URL("./index.js", process.env.MUTAFLOW_VITEST)));
  }
  await runBaseTests("run", worker, traces);
  process.exit = exit;
  isClean = state.ownModulesOnly(worker.evaluatedModules);
}

function stopped(message) {
  const isOld = ++files >= MOST_FILES;
  return { ...message, isClean: isClean && !isOld && state.isUnchanged() };
}

/** Vite's answer for a module never changes while it stays up, so each is asked for once. */
const modules = new Map();
const asked = new Map();

function post(message) {
  if (message?.m === "fetch") {
    const key = stringify(message.a);
    if (modules.has(key)) return later(() => receive({ t: "s", i: message.i, r: { ...modules.get(key) } }));
    asked.set(message.i, key);
  }
  send(message?.type === "stopped" ? stopped(message) : message);
}

function receive(message) {
  if (message?.t === "s" && asked.has(message.i)) {
    if (message.r) modules.set(asked.get(message.i), { ...message.r });
    asked.delete(message.i);
  }
  for (const listener of listeners) listener(message);
}

channel.on("message", receive);
init({
  // The first listener takes orders, and the second is the channel of the current file.
  on: (listener) => listeners.splice(1, 1, listener),
  off: () => listeners.splice(1),
  post,
  setup: setupEnvironment,
  runTests,
});
