// A pool for Vitest 4 and 5 that keeps its workers from one test file to the next.
// A worker is a process or a thread, as the project's own pool says.
import { fileURLToPath } from "node:url";
import { KeptWorkers } from "./kept-workers.mjs";

const ENTRY = fileURLToPath(new URL("./warm-worker.mjs", import.meta.url));
const NAME = "mutaflow";

export class WarmPool extends KeptWorkers {
  #api;
  #workerApi;

  constructor(api, workerApi) {
    super();
    this.#api = api;
    this.#workerApi = workerApi;
  }

  /** Gives a specification of the same test file that this pool will run. */
  adopt({ project, moduleId, testLines }) {
    const createPoolWorker = (options) => this.#create(options);
    project.config.poolRunner ??= { name: NAME, createPoolWorker };
    return project.createSpecification(moduleId, testLines, NAME);
  }

  #create(options) {
    const { project, environment } = options;
    const Worker = project.config.pool === "threads" ? this.#api.ThreadsPoolWorker : this.#api.ForksPoolWorker;
    const worker = new Worker({ ...options, env: { ...options.env, MUTAFLOW_VITEST: this.#workerApi } });
    worker.entrypoint = ENTRY;
    const start = async (forget) => {
      await worker.start();
      worker.on("error", forget);
      worker.on("exit", forget);
      return worker;
    };
    return new Lease(worker, (file) => this.take(project, environment.name, file, start));
  }
}

/**
 * One test file's use of a worker. Which worker is fit depends on the file, and Vitest names that
 * only once its worker has started. So the lease says that it has, and starts it with the file.
 */
class Lease {
  #take;
  #taking;
  #worker;
  #listeners = [];
  #start;
  #outcome;
  #isStopped = false;

  constructor({ name, cacheFs }, take) {
    Object.assign(this, { name, cacheFs });
    this.#take = take;
  }

  async start() {
    // Vitest never stops a worker that has exited by itself.
    this.on("exit", () => this.stop());
  }

  async stop() {
    if (this.#isStopped) return;
    this.#isStopped = true;
    const taken = await this.#taking;
    for (const [event, listener] of this.#listeners) taken?.worker.off(event, listener);
    taken?.release(this.#outcome);
  }

  on(event, listener) {
    const heard = event === "message" ? (message) => message?.type === "started" || listener(message) : listener;
    this.#listeners.push([event, heard, listener]);
    this.#worker?.on(event, heard);
  }

  off(event, listener) {
    const entry = this.#listeners.find((each) => each[0] === event && each[2] === listener);
    this.#listeners = this.#listeners.filter((each) => each !== entry);
    if (entry) this.#worker?.off(event, entry[1]);
  }

  send(message) {
    if (this.#worker) {
      this.#worker.send(message);
    } else if (this.#taking) {
      this.#taking.then(({ worker }) => worker.send(message));
    } else if (message.type === "run") {
      this.#taking = this.#begin(message);
    } else if (message.type === "start") {
      this.#start = message;
      this.#answer("started");
    } else if (message.type === "stop") {
      this.#answer("stopped");
    }
  }

  deserialize(message) {
    if (message?.type === "stopped") this.#outcome = message.outcome;
    if (message?.m === "onTaskUpdate") skipStacks(message.a[0]);
    return message;
  }

  async #begin(run) {
    const taken = await this.#take(run.context.files[0].filepath);
    const { worker } = taken;
    for (const [event, listener] of this.#listeners) worker.on(event, listener);
    const whenStarted = (message) => {
      if (message?.type !== "started") return;
      worker.off("message", whenStarted);
      if (message.error) this.#answer("testfileFinished", message.error);
      else worker.send(run);
    };
    worker.on("message", whenStarted);
    worker.send(this.#start);
    this.#worker = worker;
    return taken;
  }

  #answer(type, error) {
    const listeners = this.#listeners.filter(([event]) => event === "message");
    queueMicrotask(() => {
      for (const [, , listener] of listeners) listener({ __vitest_worker_response__: true, type, error });
    });
  }
}

/** Keeps Vitest from reading a source map for each frame of an error. We need only its message. */
function skipStacks(taskUpdates) {
  for (const [, result] of taskUpdates) {
    for (const error of result?.errors ?? []) {
      if (error?.stack) error.stacks = [];
    }
  }
}
