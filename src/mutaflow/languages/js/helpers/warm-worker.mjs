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

// Vitest 4.1 takes its own setTimeout as it loads, and leaves a timer behind.
// That timer must not pass for one that a test has left.
const { setTimeout } = globalThis;
globalThis.setTimeout = (...args) => setTimeout(...args).unref();
const { init, runBaseTests, setupEnvironment } = await import(process.env.MUTAFLOW_VITEST);
globalThis.setTimeout = setTimeout;

/** The files after which a worker is replaced. Vitest 4.1 keeps each one's test runner. */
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

/** Adds to Vitest's last message about a file whether this worker can run another. */
function withIsClean(message) {
  const isOld = ++files >= MOST_FILES;
  return { ...message, isClean: isClean && !isOld && state.isUnchanged() };
}

/** The modules that Vite has sent. They never change while it stays up, so each is fetched once. */
const modules = new Map();
/** The key in `modules` for each fetch that is under way, by the id of its message. */
const fetches = new Map();

// In Vitest's messages, `m` is the method, `a` its arguments, `i` the id and `r` the result.
// A `t` of "s" marks a response.
function post(message) {
  if (message?.m === "fetch") {
    const key = stringify(message.a);
    if (modules.has(key)) {
      return later(() => receive({ t: "s", i: message.i, r: { ...modules.get(key) } }));
    }
    fetches.set(message.i, key);
  }
  send(message?.type === "stopped" ? withIsClean(message) : message);
}

function receive(message) {
  if (message?.t === "s" && fetches.has(message.i)) {
    if (message.r) modules.set(fetches.get(message.i), { ...message.r });
    fetches.delete(message.i);
  }
  for (const listener of listeners) listener(message);
}

channel.on("message", receive);
init({
  // The first listener takes Vitest's requests, and the second is the channel of the current file.
  on: (listener) => listeners.splice(1, 1, listener),
  off: () => listeners.splice(1),
  post,
  setup: setupEnvironment,
  runTests,
});
