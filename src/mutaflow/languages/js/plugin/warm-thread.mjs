// Vitest's worker, started and stopped many times in one thread. Vitest loads the project's modules afresh for each file.
import { parentPort, workerData } from "node:worker_threads";
import { threadState } from "./thread-state.mjs";

/** Vitest 4.1 keeps every file's test runner, so a thread only grows. */
const MOST_FILES = 250;

// Vitest 4.1 takes its own setTimeout as it loads, and leaves a timer behind that must not pass for the tests'.
const { setTimeout } = globalThis;
globalThis.setTimeout = (...given) => setTimeout(...given).unref();
const { init, runBaseTests, setupEnvironment } = await import(workerData.vitest);
globalThis.setTimeout = setTimeout;

const listeners = [];
let state;
let files = 0;
let clean = false;

async function runTests(worker, traces) {
  clean = false;
  if (!state) {
    // With no file, Vitest only sets its own globals up.
    await runBaseTests("run", { ...worker, ctx: { ...worker.ctx, files: [] } }, traces);
    state = threadState();
  }
  // Stryker needs the tests' locations from the dry run alone, and each costs a stack trace.
  worker.config.includeTaskLocation = false;
  await runBaseTests("run", worker, traces);
  delete globalThis.__stryker__;
  clean = ++files < MOST_FILES && state.ownModulesOnly(worker.evaluatedModules);
}

parentPort.on("message", (message) => listeners.forEach((listener) => listener(message)));
init({
  // The first listener takes orders, and the second is the channel of the current file.
  on: (listener) => listeners.splice(1, 1, listener),
  off: () => listeners.splice(1),
  post: (message) =>
    parentPort.postMessage(message?.type === "stopped" ? { ...message, clean: clean && state.isUnchanged() } : message),
  setup: setupEnvironment,
  runTests,
});
