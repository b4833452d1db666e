// Vitest's workers between two test files: which file gets which, and what each file did to its own.
// worker-state.mjs says what the conditions of a worker mean.
import { resolve } from "node:path";

/** Vitest's own environments whose state goes with their window. Any other gets new workers. */
const KEPT_ENVIRONMENTS = ["node", "jsdom", "happy-dom"];

export class KeptWorkers {
  /** The idle workers. Each project and environment has at most one that is clean, and one that is not. */
  #idle = new Set();
  #released = Promise.resolve();
  #request;
  #seen;

  /** Starts the account of one request. */
  begin(request) {
    this.#request = request;
    // A worker keeps the code that it has fetched. Only Vite is told of edits, as in Vitest's own watch mode.
    if (request.edited_files?.length) this.#end([...this.#idle]);
    this.#seen = { traced_files: [], checks_state: true, kept_packages: false, lost_a_worker: false };
  }

  /** Waits for the last file's worker, and gives the account. runners/driver.py says what it holds. */
  async settle() {
    await this.#released;
    return this.#seen;
  }

  /**
   * Lends an idle worker that is fit for this file, or else the one that `start` gives.
   * Vitest starts on the next file before it has stopped the last, so this waits for that first.
   */
  async take(project, environment, path, start) {
    const before = this.#released;
    let done;
    this.#released = new Promise((resolve) => {
      done = resolve;
    });
    await before;
    const file = resolve(path);
    const peers = () => [...this.#idle].filter((each) => each.project === project && each.environment === environment);
    const [fit] = this.#conditionsFitFor(file).flatMap((wanted) => peers().filter(({ condition }) => condition === wanted));
    const kept = fit ?? { project, environment, condition: "clean" };
    this.#idle.delete(kept);
    kept.worker ??= await start(() => this.#idle.delete(kept));
    if (kept.condition !== "clean") this.#seen.checks_state = false;

    const release = (outcome) => {
      const mayBeKept = outcome && KEPT_ENVIRONMENTS.includes(environment);
      kept.condition = mayBeKept ? outcome.condition : "spent";
      this.#note(file, outcome, kept.condition);
      const isRival = ({ condition }) => (condition === "clean") === (kept.condition === "clean");
      this.#idle.add(kept);
      this.#end(kept.condition === "spent" ? [kept] : peers().filter((each) => each !== kept && isRival(each)));
      done();
    };
    return { worker: kept.worker, release };
  }

  #end(idle) {
    for (const each of idle) {
      this.#idle.delete(each);
      each.worker.stop();
    }
  }

  /** A file that is known to leave traces spares the clean worker where it can. */
  #conditionsFitFor(file) {
    const { leaving_traces, keeping_packages } = this.#request;
    if (keeping_packages.includes(file)) return ["traced", "stuck", "clean"];
    return leaving_traces.includes(file) ? ["traced", "clean"] : ["clean"];
  }

  #note(file, outcome, condition) {
    const seen = this.#seen;
    if (!outcome || outcome.leftATrace) seen.traced_files.push(file);
    seen.kept_packages ||= Boolean(outcome?.areKept);
    seen.lost_a_worker ||= condition === "spent";
  }
}
