// Two StrykerJS plug-ins, both named "mutaflow". mutants.py writes their order, and reads their answer.
import { readFileSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";

const TURNED_AWAY = "not chosen by mutaflow";
const file = (name) => join(process.env.MUTAFLOW_INVOCATION, name);
const order = JSON.parse(readFileSync(file("order.json"), "utf8"));

/** Answers with every mutant, or with the chosen ones that the user's checkers reject. */
class Reporter {
  #rejected = [];

  onMutationTestingPlanReady({ mutantPlans }) {
    if (!order.check) answer(mutantPlans.map(({ mutant }) => mutant));
  }

  onMutantTested({ id, status, statusReason }) {
    if (status === "CompileError" && statusReason !== TURNED_AWAY) this.#rejected.push({ id, statusReason });
  }

  onMutationTestReportReady() {
    answer(this.#rejected);
  }
}

function answer(mutants) {
  writeFileSync(file("answer.json"), JSON.stringify(mutants));
  module.flushCompileCache?.();
  // On any other exit, Stryker would put the plain sources back in place of the instrumented ones.
  process.kill(process.pid, "SIGKILL");
}

/** Runs before the user's checkers, and spares them the mutants that were not chosen. */
class Checker {
  #chosen = new Set(order.check);

  async init() {}

  async group(mutants) {
    return [mutants.map(({ id }) => id)];
  }

  async check(mutants) {
    const result = (id) => (this.#chosen.has(id) ? { status: "passed" } : { status: "compileError", reason: TURNED_AWAY });
    return Object.fromEntries(mutants.map(({ id }) => [id, result(id)]));
  }
}

export const strykerPlugins = [
  { kind: "Reporter", name: "mutaflow", injectableClass: Reporter },
  { kind: "Checker", name: "mutaflow", injectableClass: Checker },
];
