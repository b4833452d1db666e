// A Vitest pool that keeps its thread from one test file to the next, for as long as the tests leave no trace in it.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

const ENTRY = new URL("./warm-thread.mjs", import.meta.url);
/** A test file that spoils its thread so many times in a row is given no warm one again. */
const PATIENCE = 2;

const fromProject = (name) => pathToFileURL(createRequire(join(process.cwd(), "package.json")).resolve(name)).href;

export class WarmPool {
  /** How many threads were given up. */
  losses = 0;
  #on = false;
  #idle = new Map();
  #released = Promise.resolve();
  #spoilt = new Map();

  /** The value for Vitest's `pool` option. */
  async option() {
    const { ThreadsPoolWorker } = await import(fromProject("vitest/node"));
    const createPoolWorker = (options) =>
      this.#on && options.environment.name === "node" && options.project.config.isolate
        ? new Lease(this, options)
        : new ThreadsPoolWorker(options);
    return { name: "mutaflow", createPoolWorker };
  }

  /** Outside `run`, every file gets Vitest's own new thread. */
  async using(run) {
    this.#on = true;
    try {
      return await run();
    } finally {
      this.#on = false;
      await this.#released;
    }
  }

  /** Whether none of these tests is in a file that spoils its thread. With no ids, that is every test. */
  suits(ids) {
    const spoilers = [...this.#spoilt].filter(([, times]) => times >= PATIENCE).map(([file]) => file);
    return !spoilers.some((file) => !ids || ids.some((id) => file.endsWith(id.split("#")[0])));
  }

  /** Vitest starts on the next file before it has stopped the last, so this waits for that. */
  async take({ project, env, execArgv }) {
    const before = this.#released;
    let done;
    this.#released = new Promise((resolve) => (done = resolve));
    await before;
    const used = this.#idle.get(project);
    this.#idle.delete(project);
    const thread = used ?? new Worker(ENTRY, { env, execArgv, workerData: { vitest: fromProject("vitest/worker") } });
    thread.removeAllListeners("error").ref();
    const release = async (file, clean) => {
      if (file) this.#spoilt.set(file, clean ? 0 : (this.#spoilt.get(file) ?? 0) + 1);
      thread.on("error", () => this.#lose(project, thread)).unref();
      if (clean) this.#idle.set(project, thread);
      else await this.#lose(project, thread);
      done();
    };
    return { thread, release };
  }

  async empty() {
    await Promise.all([...this.#idle].map(([project, thread]) => this.#lose(project, thread)));
  }

  async #lose(project, thread) {
    if (this.#idle.get(project) === thread) this.#idle.delete(project);
    this.losses++;
    await thread.terminate();
  }
}

/** One test file's use of a thread: what Vitest calls a pool worker. */
class Lease {
  name = "threads";
  #listeners = [];
  #file;
  #clean = false;

  constructor(pool, options) {
    this.pool = pool;
    this.options = options;
  }

  async start() {
    Object.assign(this, await this.pool.take(this.options));
  }

  async stop() {
    for (const [event, listener] of this.#listeners) this.off(event, listener);
    await this.release(this.#file, this.#clean);
  }

  on(event, listener) {
    this.#listeners.push([event, listener]);
    this.thread.on(event, listener);
  }

  off(event, listener) {
    this.thread.off(event, listener);
  }

  send(message) {
    this.#file ??= message.context?.files?.[0]?.filepath;
    this.thread.postMessage(message);
  }

  deserialize(message) {
    if (message?.type === "stopped") this.#clean = message.clean;
    // Stryker reads an error's message alone. Vitest would read a source map for each frame of its stack.
    if (message?.m === "onTaskUpdate") {
      for (const error of message.a[0].flatMap(([, result]) => result?.errors ?? [])) if (error?.stack) error.stacks = [];
    }
    return message;
  }
}
