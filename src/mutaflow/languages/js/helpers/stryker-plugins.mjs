// Two StrykerJS plug-ins, both named "mutaflow".
// mutants.py writes their request, and reads the mutants that they write.
import { readFileSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join, resolve } from "node:path";

const NOT_CHOSEN = "not chosen by mutaflow";
const file = (name) => join(process.env.MUTAFLOW_INVOCATION, name);
const request = JSON.parse(readFileSync(file("request.json"), "utf8"));

const chosen = new Map(request.check?.map((description, index) => [JSON.stringify(description), index]));

/** Gives a mutant's place in the request, if it was chosen. */
function indexOf({ fileName, location: { start, end }, mutatorName, replacement }) {
  const place = [start.line, start.column, end.line, end.column];
  return chosen.get(JSON.stringify([resolve(fileName), ...place, mutatorName, replacement]));
}

/** Writes every mutant, or with the chosen ones that the user's checkers reject. */
class Reporter {
  #indexes;
  #rejected = [];

  onMutationTestingPlanReady({ mutantPlans }) {
    const mutants = mutantPlans.map(({ mutant }) => mutant);
    if (!request.check) writeAndEnd(mutants);
    this.#indexes = new Map(mutants.map((mutant) => [mutant.id, indexOf(mutant)]));
  }

  onMutantTested({ id, status, statusReason }) {
    const isRejected = status === "CompileError" && statusReason !== NOT_CHOSEN;
    if (isRejected) this.#rejected.push({ index: this.#indexes.get(id), statusReason });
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
  async init() {}

  async group(mutants) {
    return [mutants.map(({ id }) => id)];
  }

  async check(mutants) {
    const result = (mutant) =>
      indexOf(mutant) === undefined ? { status: "compileError", reason: NOT_CHOSEN } : { status: "passed" };
    return Object.fromEntries(mutants.map((mutant) => [mutant.id, result(mutant)]));
  }
}

export const strykerPlugins = [
  { kind: "Reporter", name: "mutaflow", injectableClass: Reporter },
  { kind: "Checker", name: "mutaflow", injectableClass: Checker },
];
