// A test runner that only runs all the tests several times, and tells each result to clean_runs.py.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strykerPlugins as ours } from "./plugin.mjs";

const file = (name) => join(process.env.MUTAFLOW_INVOCATION, name);
const { cleanRuns } = JSON.parse(readFileSync(file("order.json"), "utf8"));
const { injectableClass: Runner } = ours.find(({ kind }) => kind === "TestRunner");

class CleanRunner extends Runner {
  async dryRun(options) {
    for (let done = 0; done < cleanRuns; done++) {
      const { tests, errorMessage } = await super.dryRun(options);
      appendFileSync(file("clean-runs.jsonl"), JSON.stringify({ tests, errorMessage }) + "\n");
    }
    // Stryker then ends by itself, with any global teardown.
    return { status: "error", errorMessage: "mutaflow has asked for no mutant" };
  }
}

export const strykerPlugins = [{ kind: "TestRunner", name: "mutaflow-clean", injectableClass: CleanRunner }];
