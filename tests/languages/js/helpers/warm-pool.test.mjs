import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { resolve } from "node:path";
import { test } from "node:test";
import { helperUrl } from "./scratch.mjs";

const { WarmPool } = await import(helperUrl("warm-pool.mjs"));

/** A pool over workers that only note what they are told. */
function setUp(kind = "forks") {
  const started = [];
  class ForksPoolWorker extends EventEmitter {
    files = [];
    start = () => started.push(this);
    stop = () => Object.assign(this, { isStopped: true });
    send = ({ context }) => this.files.push(context.files[0].filepath);
  }
  class ThreadsPoolWorker extends ForksPoolWorker {}
  const pool = new WarmPool({ ForksPoolWorker, ThreadsPoolWorker }, "worker.js");
  const project = { config: { pool: kind }, createSpecification() {} };
  pool.adopt({ project });
  const lease = (name = "node") => project.config.poolRunner.createPoolWorker({ project, environment: { name } });
  async function begin(filepath, environment) {
    const leased = lease(environment);
    await leased.start();
    leased.send({ context: { files: [{ filepath }] } });
    return leased;
  }
  return { pool, started, begin };
}

async function end(lease, isClean) {
  lease.deserialize({ type: "stopped", isClean });
  await lease.stop();
}

test("a clean worker is kept, and a dirty one is stopped and its file named once", async () => {
  const { pool, started, begin } = setUp();
  for (const file of ["a", "dirty", "b"]) await end(await begin(file), file !== "dirty");
  assert.deepEqual(started.map(({ files }) => files), [["a", "dirty"], ["b"]]);
  assert.deepEqual(started.map(({ isStopped }) => isStopped), [true, undefined]);
  assert.deepEqual([await pool.settle(), await pool.settle()], [[resolve("dirty")], []]);
});

test("the next file waits for the last one's worker", async () => {
  const { started, begin } = setUp();
  const first = await begin("a");
  const second = begin("b");
  await new Promise(setImmediate);
  assert.deepEqual(started.map(({ files }) => files), [["a"]]);
  await end(first, true);
  await second;
  assert.deepEqual(started.map(({ files }) => files), [["a", "b"]]);
});

test("a file in another environment gets a worker of its own, which is not kept", async () => {
  const { started, begin } = setUp();
  for (const [file, environment] of [["a", "node"], ["dom", "jsdom"], ["b", "node"]]) {
    await end(await begin(file, environment), true);
  }
  assert.deepEqual(started.map(({ files }) => files), [["a", "b"], ["dom"]]);
});

test("a worker that exits, in a file or while idle, is not used again", async () => {
  const { pool, started, begin } = setUp();
  await begin("crashes");
  started[0].emit("exit");
  assert.deepEqual(await pool.settle(), [resolve("crashes")]);
  await end(await begin("a"), true);
  started[1].emit("exit");
  await begin("b");
  assert.equal(started.length, 3);
});

test("a file's listeners do not hear the next file", async () => {
  const { started, begin } = setUp();
  const lease = await begin("a");
  lease.on("message", assert.fail);
  await end(lease, true);
  assert.equal(started[0].listenerCount("message"), 0);
});

test("the worker is of the project's own kind", async () => {
  const { started, begin } = setUp("threads");
  await begin("a");
  assert.equal(started[0].constructor.name, "ThreadsPoolWorker");
});
