// Vitest's worker, started and stopped many times in one process or thread.
// Vitest loads the project's modules afresh for each test file.
import { parentPort } from "node:worker_threads";
import mutantSwitch from "./switch.cjs";
import { workerState } from "./worker-state.mjs";

const channel = parentPort ?? process;
const send = parentPort ? parentPort.postMessage.bind(parentPort) : process.send.bind(process);
const { exit } = process;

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

channel.on("message", (message) => listeners.forEach((listener) => listener(message)));
init({
  // The first listener takes orders, and the second is the channel of the current file.
  on: (listener) => listeners.splice(1, 1, listener),
  off: () => listeners.splice(1),
  post: (message) => send(message?.type === "stopped" ? stopped(message) : message),
  setup: setupEnvironment,
  runTests,
});
