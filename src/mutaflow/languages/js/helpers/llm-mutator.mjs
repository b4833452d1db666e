// Stands in for @hughescr/stryker-llm-mutator while a config is read.
// The real wrapper would ask a model, and pay.
import { readFileSync } from "node:fs";
import modules from "node:module";

const PACKAGE = "stryker-llm-mutator";

export const withLlmMutators = async (config) => config;

export function resolve(specifier, context, next) {
  if (!specifier.includes(`@hughescr/${PACKAGE}`)) return next(specifier, context);
  return { url: import.meta.url, format: "module", shortCircuit: true };
}

/** Makes every later import of the package get this module. */
export function replaceLlmMutator(config) {
  if (modules.registerHooks) {
    modules.registerHooks({ resolve });
  } else if (modules.register) {
    modules.register(import.meta.url);
  } else if (readFileSync(config, "utf8").includes(PACKAGE)) {
    throw new Error(`${PACKAGE} needs Node 20.6 or later here`);
  }
}
