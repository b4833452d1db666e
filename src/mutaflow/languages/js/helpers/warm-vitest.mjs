// What the warm workers of all versions of Vitest have in common.
// Vitest loads the project's modules afresh for each test file, and worker-state.mjs sees to the rest.
import { resolve } from "node:path";
import mutantSwitch from "./switch.cjs";
import { WorkerState } from "./worker-state.mjs";

const { stringify } = JSON;
export const state = new WorkerState(/\/(vitest|vite-node)\/dist\/|\/@vitest\//);

/** Vite's answers about modules. They never change in a worker's life, so each is asked for once. */
const answers = new Map();

export const answerTo = (question) => answers.get(stringify(question));
export const remember = (question, answer) => answers.set(stringify(question), answer);

/** Makes this worker obey the current request. */
export function refresh() {
  mutantSwitch.refresh();
  return mutantSwitch.request();
}

/** Gets ready for a test file, once its environment is set up. `vitest` is that package's main module. */
export function begin(vitest, file, environment, { keeping_packages }) {
  const { chai, expect, vi } = vitest;
  // `expect.extend`, `addEqualityTesters` and Chai's plug-ins change these objects.
  const { matchers, customEqualityTesters } = globalThis[Symbol.for("$$jest-matchers-object")] ?? {};
  const framework = {
    objects: [matchers, customEqualityTesters, expect, vi, ...Object.values(chai)],
    hidingState: [expect, chai.expect].map((holder) => [holder, "addSnapshotSerializer"]),
    reset: () => vi.useRealTimers().unstubAllEnvs().unstubAllGlobals(),
  };
  const keepsPackages = keeping_packages.includes(resolve(file));
  return state.begin(framework, { keepsPackages, hasWindow: environment !== "node" });
}
