// Gives the test files of Vitest 3 to workers that are kept from one file to the next.
// Vitest hands each file to a Tinypool. A kept worker is a Tinypool of one, with the same options.
import { KeptWorkers } from "./kept-workers.mjs";

const ENTRY = new URL("./warm-worker-3.mjs", import.meta.url).href;

export class WarmPool extends KeptWorkers {
  #isAsked = false;

  constructor(vitest, Tinypool) {
    super();
    const { run } = Tinypool.prototype;
    const start = (options) => {
      const pool = new Tinypool({ ...options, filename: ENTRY, teardown: undefined, isolateWorkers: false });
      pool.on("error", () => {}); // an idle worker has ended, and Tinypool starts another
      return { run: run.bind(pool), stop: () => pool.destroy().catch(() => {}) };
    };
    const runWarm = async (options, task, settings) => {
      const file = task.files[0].filepath ?? task.files[0];
      const starting = () => start({ ...options, minThreads: 1, maxThreads: 1 });
      const { worker, release } = await this.take(task.projectName, task.environment.name, file, starting);
      let outcome;
      try {
        outcome = await worker.run(task, settings);
      } finally {
        release(outcome);
      }
    };
    let queue = Promise.resolve();
    const isAsked = () => this.#isAsked;
    Tinypool.prototype.run = function (task, settings) {
      if (!isAsked() || !task?.environment) return run.call(this, task, settings);
      const running = queue.then(() => {
        if (vitest.isCancelling) throw new Error("The task has been cancelled"); // as Vitest expects after a bail
        return runWarm(this.options, task, settings);
      });
      queue = running.catch(() => {});
      return running;
    };
  }

  begin(request) {
    super.begin(request);
    this.#isAsked = request.warm;
  }

  /** Gives a specification of the same test file that this pool will run. */
  adopt(specification) {
    return specification;
  }
}
