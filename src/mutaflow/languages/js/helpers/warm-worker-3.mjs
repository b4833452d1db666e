// The worker of Vitest 3, which runs many test files in one process or thread of Tinypool.
// Tinypool calls `run` for each file, and Vitest then loads this same module as its kind of worker.
import { pathToFileURL } from "node:url";
import { answerTo, begin, refresh, remember, state } from "./warm-vitest.mjs";

let stockWorker;
let vitest;
let request;
let outcome;

/** Runs one test file, and gives what it did to this worker. */
export async function run(context) {
  const workerUrl = pathToFileURL(context.worker);
  const entry = await import(new URL("../worker.js", workerUrl));
  stockWorker ??= (await import(workerUrl)).default;
  request = refresh();
  outcome = undefined;
  await entry.run({ ...context, worker: import.meta.url });
  return outcome;
}

export default {
  getRpcOptions: (context) => stockWorker.getRpcOptions(context),
  async runTests(worker) {
    const { environment, ctx, rpc } = worker;
    worker.rpc = new Proxy(rpc, { get: (_, name) => (name === "fetch" || name === "resolveId" ? askingOnce(rpc, name) : rpc[name]) });
    worker.environment = { ...environment, setup: (...args) => setUp(environment, ctx, args) };
    await stockWorker.runTests(worker);
  },
};

/** Vitest sets the environment up just before the file, and tears it down just after. */
async function setUp(environment, { files: [file] }, args) {
  const { teardown } = await environment.setup(...args);
  vitest ??= globalThis.__vitest_index__;
  const began = begin(vitest, file.filepath ?? file, environment.name, request);
  return {
    async teardown(global) {
      const ended = await state.end();
      await teardown(global);
      outcome = { ...began, ...ended };
    },
  };
}

function askingOnce(rpc, method) {
  return async (...args) => {
    const answer = answerTo([method, args]) ?? (await rpc[method](...args));
    remember([method, args], answer);
    state.noteLoad(answer?.externalize);
    return answer && { ...answer };
  };
}
