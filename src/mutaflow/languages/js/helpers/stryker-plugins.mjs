// Two StrykerJS plug-ins, both named "mutaflow".
// mutants.py writes their request, and reads the mutants that they write.
import { readFileSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";

const NOT_CHOSEN = "not chosen by mutaflow";
const file = (name) => join(process.env.MUTAFLOW_INVOCATION, name);
const request = JSON.parse(readFileSync(file("request.json"), "utf8"));

/** Writes every mutant, or with the chosen ones that the user's checkers reject. */
class Reporter {
  #rejected = [];

  onMutationTestingPlanReady({ mutantPlans }) {
    if (!request.check) writeAndEnd(mutantPlans.map(({ mutant }) => mutant));
  }

  onMutantTested({ id, status, statusReason }) {
    const isRejected = status === "CompileError" && statusReason !== NOT_CHOSEN;
    if (isRejected) this.#rejected.push({ id, statusReason });
  }

  onMutationTestReportReady() {
    writeAndEnd(this.#rejected);
  }
}

function writeAndEnd(mutants) {
  writeFileSync(file("mutants.json"), JSON.stringify(mutants));
  module.flushCompileCache?.();
  // On any other exit, Stryker would put the plain sources back over the instrumented ones.
  process.kill(process.pid, "SIGKILL");
}

/** Runs before the user's checkers, and spares them the mutants that were not chosen. */
class Checker {
  #chosen = new Set(request.check);

  async init() {}

  async group(mutants) {
    return [mutants.map(({ id }) => id)];
  }

  async check(mutants) {
    const result = (id) =>
      this.#chosen.has(id) ? { status: "passed" } : { status: "compileError", reason: NOT_CHOSEN };
    return Object.fromEntries(mutants.map(({ id }) => [id, result(id)]));
  }
}

export const strykerPlugins = [
  { kind: "Reporter", name: "mutaflow", injectableClass: Reporter },
  { kind: "Checker", name: "mutaflow", injectableClass: Checker },
];
