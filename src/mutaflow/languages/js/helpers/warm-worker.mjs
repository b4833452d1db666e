// The worker of Vitest 4 and 5, started and stopped many times in one process or thread.
import { parentPort } from "node:worker_threads";
import { answerTo, begin, refresh, remember, state } from "./warm-vitest.mjs";

const channel = parentPort ?? process;
const send = parentPort ? parentPort.postMessage.bind(parentPort) : process.send.bind(process);
// Tests may mock these, so they are taken now.
const { exit } = process;
const later = setImmediate;

// Vitest 4.1 takes its own setTimeout as it loads, and leaves a timer behind.
// That timer must not pass for one that a test has left.
const { setTimeout } = globalThis;
globalThis.setTimeout = (...args) => setTimeout(...args).unref();
const { init, runBaseTests, setupEnvironment } = await import(process.env.MUTAFLOW_VITEST);
globalThis.setTimeout = setTimeout;

const listeners = [];
let vitest;
/** What the last file did to this worker. There is none if it did not come to its end. */
let outcome;

/** Each file gets a window of its own. Node's environment is set up once, and is then a part of the state. */
async function setup(context) {
  if (context.environment.name !== "node") return setupEnvironment(context);
  if (!vitest) await setupEnvironment(context);
}

async function runTests(worker, traces) {
  const request = refresh();
  if (!vitest) {
    // With no file, Vitest only sets its own globals up.
    await runBaseTests("run", { ...worker, ctx: { ...worker.ctx, files: [] } }, traces);
    process.exit = exit;
    vitest = await import(new URL("./index.js", process.env.MUTAFLOW_VITEST));
  }
  const { files, environment } = worker.ctx;
  const began = begin(vitest, files[0].filepath, environment.name, request);
  await runBaseTests("run", worker, traces);
  process.exit = exit;
  for (const { meta } of worker.evaluatedModules.idToModuleMap.values()) state.noteLoad(meta?.externalize);
  outcome = { ...began, ...(await state.end()) };
}

/** The question of each fetch that is under way, by the id of its message. */
const fetches = new Map();

// In Vitest's messages, `m` is the method, `a` its arguments, `i` the id and `r` the result.
// A `t` of "s" marks a response.
function post(message) {
  if (message?.m === "fetch") {
    const answer = answerTo(message.a);
    if (answer) return later(() => receive({ t: "s", i: message.i, r: { ...answer } }));
    fetches.set(message.i, message.a);
  }
  if (message?.type !== "stopped") return send(message);
  send({ ...message, outcome });
  outcome = undefined;
}

function receive(message) {
  if (message?.t === "s" && fetches.has(message.i)) {
    if (message.r) remember(fetches.get(message.i), { ...message.r });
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
  setup,
  runTests,
});
