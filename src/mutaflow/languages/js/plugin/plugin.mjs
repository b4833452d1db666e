// Three StrykerJS plug-ins, all named "mutaflow". They talk to invocation.py through the files of one folder.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WarmPool } from "./warm-pool.mjs";
import { runWarm } from "./warm-runs.mjs";

const TURNED_AWAY = "not chosen by mutaflow";
const file = (name) => join(process.env.MUTAFLOW_INVOCATION, name);
const read = (name) => JSON.parse(readFileSync(file(name), "utf8"));
const order = read("order.json");

function tell(event, fields) {
  appendFileSync(file("events.jsonl"), JSON.stringify({ event, ...fields }) + "\n");
}

// Node saves its compile cache at exit, and these processes are killed.
const saveCompileCache = () => module.flushCompileCache?.();

async function awaited(name) {
  while (!existsSync(file(name))) await sleep(20);
  return read(name);
}

/** Tells the tests, the plan and each verdict. */
class Reporter {
  onDryRunCompleted({ result }) {
    tell("tests", { tests: result.tests });
  }

  onMutationTestingPlanReady({ mutantPlans }) {
    const mutants = mutantPlans.map(({ mutant, runOptions }) => ({ ...mutant, filtered: !!runOptions?.testFilter }));
    saveCompileCache();
    tell("plan", { mutants });
  }

  onMutantTested({ id, status, statusReason, killedBy, testsCompleted }) {
    if (statusReason !== TURNED_AWAY) tell("verdict", { id, status, statusReason, killedBy, testsCompleted });
  }
}

/** Waits for the choice, and turns the other mutants away. */
class Checker {
  async init() {
    saveCompileCache();
  }

  async group(mutants) {
    const chosen = (await awaited("choice.json")).mutants;
    const ids = mutants.map(({ id }) => id);
    return [ids.filter((id) => id in chosen), ids.filter((id) => !(id in chosen))];
  }

  async check(mutants) {
    const choice = read("choice.json");
    const chosen = mutants[0]?.id in choice.mutants;
    // When checking ends, Stryker starts one more test runner for each checker, even at a concurrency of 1.
    if (!chosen && choice.hold) await awaited("release.json");
    const result = chosen ? { status: "passed" } : { status: "compileError", reason: TURNED_AWAY };
    return Object.fromEntries(mutants.map(({ id }) => [id, result]));
  }
}

const failures = (result) => result.tests?.filter(({ status }) => status === 1) ?? [];

/** Stryker's own runner for the test framework, asked for more in the dry run. */
class Runner {
  static inject = ["$injector", "options"];

  constructor(injector, options) {
    this.vitest = { ...options.vitest };
    this.injector = injector.provideValue("options", { ...options, vitest: this.vitest });
  }

  async init() {
    if (order.runner.warm) this.vitest.pool = await (this.pool = new WarmPool()).option();
    const { strykerPlugins } = await import(order.runner.url);
    const { factory } = strykerPlugins.find(({ kind }) => kind === "TestRunner");
    this.stock = this.injector.injectFunction(factory);
    await this.stock.init?.();
  }

  capabilities() {
    return this.stock.capabilities();
  }

  async dispose() {
    await this.stock?.dispose?.();
  }

  async dryRun(options) {
    tell("began", { time: Date.now() });
    let asked = { ...options, files: undefined };
    let result = await this.#run("dryRun", asked);
    if (order.runner.related && failures(result).length) {
      tell("unrelated", { tests: failures(result) });
      result = await this.#run("dryRun", (asked = options));
    }
    if (result.status !== "complete" || failures(result).length) return result;
    // Jest and Mocha go on counting into the same object.
    result = structuredClone(result);
    if (order.repeat) tell("repeat", { first: result.mutantCoverage, ...(await this.#repeat(asked)) });
    // Where no instrumented code ran, Stryker would call every mutant Survived.
    if (options.coverageAnalysis !== "off") result.mutantCoverage ??= { static: {}, perTest: {} };
    // A static mutant gets every test, in a fresh environment.
    for (const id of order.everyTest) if (result.mutantCoverage) result.mutantCoverage.static[id] ??= 1;
    saveCompileCache();
    return result;
  }

  /** In a warm thread only a pass counts. Else new threads decide, twice: state may make every other run fail. */
  async #repeat(options) {
    const run = () => this.#run("dryRun", options);
    const passed = (result) => result.status === "complete" && !failures(result).length;
    if (!this.pool) return run();
    const warm = await this.pool.using(run);
    if (passed(warm)) return warm;
    await this.pool.empty();
    const cold = await run();
    return passed(cold) ? run() : cold;
  }

  mutantRun(options) {
    const { id } = options.activeMutant;
    const hints = (this.choice ??= read("choice.json")).mutants[id];
    const testFilter = hints.filter ?? options.testFilter;
    const run = async (changes) => {
      const asked = { ...options, testFilter, ...changes };
      const byFile = !options.testFilter && asked.testFilter === hints.filter;
      // Tests name their files. Looking for related ones on top of that takes time, and can only lose some.
      this.vitest.related = order.runner.related && (byFile || !asked.testFilter);
      const result = await this.#run("mutantRun", asked);
      // It may be that none of those files is related, which looks like one that did not load.
      return byFile && (result.status === "error" || result.nrOfTests === 0) ? run({ testFilter: undefined }) : result;
    };
    if (!hints.warm || !this.pool?.suits(testFilter)) return run({});
    return runWarm(this.pool, run, hints, (event, fields) => tell(event, { id, ...fields }));
  }

  /** Stryker 9.6.1 overlooks a test file that fails to load, but Vitest sets the exit code. */
  async #run(method, options) {
    process.exitCode = undefined;
    const result = await this.stock[method](options);
    const passed = result.status === "survived" || (result.status === "complete" && !failures(result).length);
    const overlooked = order.runner.name === "vitest" && passed && process.exitCode;
    return overlooked ? { status: "error", errorMessage: order.notLoaded } : result;
  }
}

// Only the main process validates options; a checker process need not load the test framework.
export const strykerValidationSchema =
  order.runner && !process.send ? (await import(order.runner.url)).strykerValidationSchema : undefined;

export const strykerPlugins = [
  { kind: "Reporter", name: "mutaflow", injectableClass: Reporter },
  { kind: "Checker", name: "mutaflow", injectableClass: Checker },
  { kind: "TestRunner", name: "mutaflow", injectableClass: Runner },
];
