// A Vitest pool that keeps its worker from one test file to the next, for as long as the tests
// leave no trace in it. The worker is a process or a thread, as the project's own pool says.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ENTRY = fileURLToPath(new URL("./warm-worker.mjs", import.meta.url));
const NAME = "mutaflow";

export class WarmPool {
  #api;
  #workerApi;
  #idle = new Map();
  #released = Promise.resolve();
  #dirtyFiles = new Set();

  constructor(api, workerApi) {
    this.#api = api;
    this.#workerApi = workerApi;
  }

  /** Gives a specification of the same test file that this pool will run. */
  adopt({ project, moduleId, testLines }) {
    const createPoolWorker = (options) => this.#create(options);
    project.config.poolRunner ??= { name: NAME, createPoolWorker };
    return project.createSpecification(moduleId, testLines, NAME);
  }

  /** Waits for the last file's worker, and gives the files that dirtied one since the last call. */
  async settle() {
    await this.#released;
    const files = [...this.#dirtyFiles];
    this.#dirtyFiles.clear();
    return files;
  }

  #create(options) {
    const usesThreads = options.project.config.pool === "threads";
    const Worker = usesThreads ? this.#api.ThreadsPoolWorker : this.#api.ForksPoolWorker;
    const env = { ...options.env, MUTAFLOW_VITEST: this.#workerApi };
    const worker = new Worker({ ...options, env });
    worker.entrypoint = ENTRY;
    return new Lease(worker, () => this.#take(options, worker));
  }

  /**
   * Gives the project's idle worker, or else starts the new one. Vitest starts on the next file
   * before it has stopped the last, so this waits for that first.
   */
  async #take({ project, environment }, unstarted) {
    const before = this.#released;
    let done;
    this.#released = new Promise((resolve) => {
      done = resolve;
    });
    await before;
    const mayBeKept = environment.name === "node";
    const worker = (mayBeKept && this.#idle.get(project)) || unstarted;
    if (worker === unstarted) {
      await worker.start();
      const forget = () => {
        if (this.#idle.get(project) === worker) this.#idle.delete(project);
      };
      worker.on("error", forget);
      worker.on("exit", forget);
    } else {
      this.#idle.delete(project);
    }
    const release = async (file, isClean) => {
      if (isClean && mayBeKept) {
        this.#idle.set(project, worker);
      } else {
        if (file) this.#dirtyFiles.add(resolve(file));
        worker.stop();
      }
      done();
    };
    return { worker, release };
  }
}

/** One test file's use of a worker. */
class Lease {
  #take;
  #taken;
  #listeners = [];
  #file;
  #isClean = false;
  #isStopped = false;

  constructor({ name, cacheFs }, take) {
    Object.assign(this, { name, cacheFs });
    this.#take = take;
  }

  async start() {
    this.#taken = await this.#take();
    // Vitest never stops a worker that has exited by itself.
    this.on("exit", () => this.stop());
  }

  async stop() {
    if (this.#isStopped) return;
    this.#isStopped = true;
    for (const [event, listener] of this.#listeners) this.off(event, listener);
    await this.#taken.release(this.#file, this.#isClean);
  }

  on(event, listener) {
    this.#listeners.push([event, listener]);
    this.#taken.worker.on(event, listener);
  }

  off(event, listener) {
    this.#taken.worker.off(event, listener);
  }

  send(message) {
    this.#file ??= message.context?.files?.[0]?.filepath;
    this.#taken.worker.send(message);
  }

  deserialize(message) {
    if (message?.type === "stopped") this.#isClean = message.isClean;
    if (message?.m === "onTaskUpdate") skipStacks(message.a[0]);
    return message;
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
