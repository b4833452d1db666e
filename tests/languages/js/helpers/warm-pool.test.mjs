import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { resolve } from "node:path";
import { test } from "node:test";
import { helperUrl } from "./scratch.mjs";

const { WarmPool } = await import(helperUrl("warm-pool.mjs"));
const turn = () => new Promise(setImmediate);

/** A pool over workers that only note what they are told. */
function setUp({ kind = "forks", leaving = [], keeping = [] } = {}) {
  const started = [];
  class ForksPoolWorker extends EventEmitter {
    files = [];
    start = () => started.push(this);
    stop = () => Object.assign(this, { isStopped: true });
    send({ type, context }) {
      if (type === "start") queueMicrotask(() => this.emit("message", { type: "started" }));
      else this.files.push(context.files[0].filepath);
    }
  }
  class ThreadsPoolWorker extends ForksPoolWorker {}
  const pool = new WarmPool({ ForksPoolWorker, ThreadsPoolWorker }, "worker.js");
  const project = { config: { pool: kind }, createSpecification() {} };
  const absolute = (files) => files.map((file) => resolve(file));
  pool.begin({ leaving_traces: absolute(leaving), keeping_packages: absolute(keeping) });
  pool.adopt({ project });
  async function begin(filepath, name = "node") {
    const lease = project.config.poolRunner.createPoolWorker({ project, environment: { name } });
    const vitest = new EventEmitter();
    await lease.start();
    lease.on("message", ({ type }) => vitest.emit(type));
    lease.send({ type: "start" });
    await once(vitest, "started");
    lease.send({ type: "run", context: { files: [{ filepath }] } });
    await turn();
    return lease;
  }
  const run = async (file, condition, environment) => end(await begin(file, environment), condition);
  return { pool, started, begin, run, files: () => started.map(({ files }) => files.join(" ")) };
}

async function end(lease, condition = "clean") {
  lease.deserialize({ type: "stopped", outcome: { condition, leftATrace: condition !== "clean" } });
  await lease.stop();
}

test("a file gets a clean worker, and one that leaves a trace is named", async () => {
  const { pool, run, files } = setUp();
  for (const [file, condition] of [["a"], ["leaks", "traced"], ["b"]]) await run(file, condition);
  const { traced_files, checks_state } = await pool.settle();
  assert.deepEqual([files(), traced_files, checks_state], [["a leaks", "b"], [resolve("leaks")], true]);
});

test("a file that is known to leave traces shares a worker with its like, whose state is not known", async () => {
  const { pool, run, files } = setUp({ leaving: ["x", "y"] });
  for (const [file, condition] of [["x", "traced"], ["a"], ["y", "traced"], ["b"]]) await run(file, condition);
  assert.deepEqual([files(), (await pool.settle()).checks_state], [["x y", "a b"], false]);
});

test("a stuck worker serves only a file that keeps packages, and a spent one none", async () => {
  const { pool, run, files, started } = setUp({ leaving: ["keeps", "renews"], keeping: ["keeps"] });
  for (const [file, condition] of [["keeps", "stuck"], ["keeps", "stuck"], ["renews", "traced"], ["keeps", "spent"]]) {
    await run(file, condition);
  }
  assert.deepEqual(files(), ["keeps keeps", "renews keeps"]);
  assert.deepEqual([started.map(({ isStopped }) => isStopped), (await pool.settle()).lost_a_worker], [[true, true], true]);
});

test("no worker outlives an edit", async () => {
  const { pool, run, files } = setUp();
  await run("a");
  pool.begin({ leaving_traces: [], keeping_packages: [], edited_files: ["source"] });
  await run("b");
  assert.deepEqual(files(), ["a", "b"]);
});

test("the next file waits for the last one's worker", async () => {
  const { begin, files } = setUp();
  const first = await begin("a");
  await begin("b");
  assert.deepEqual(files(), ["a"]);
  await end(first);
  await turn();
  assert.deepEqual(files(), ["a b"]);
});

test("each environment has its own workers, and those of an unknown one are not kept", async () => {
  const { run, files } = setUp();
  for (const environment of ["node", "jsdom", "own", "own", "jsdom", "node"]) await run(environment, "clean", environment);
  assert.deepEqual(files(), ["node node", "jsdom jsdom", "own", "own"]);
});

test("a worker that exits, in a file or while idle, is not used again", async () => {
  const { pool, started, begin, run } = setUp();
  await begin("crashes");
  started[0].emit("exit");
  assert.equal((await pool.settle()).lost_a_worker, true);
  await run("a");
  started[1].emit("exit");
  await begin("b");
  assert.equal(started.length, 3);
});

test("a file's listeners do not hear the next file", async () => {
  const { started, run } = setUp();
  await run("a");
  assert.equal(started[0].listenerCount("message"), 0);
});

test("the worker is of the project's own kind", async () => {
  const { started, begin } = setUp({ kind: "threads" });
  await begin("a");
  assert.equal(started[0].constructor.name, "ThreadsPoolWorker");
});
