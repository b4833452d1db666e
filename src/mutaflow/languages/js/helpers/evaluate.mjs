// Writes the default export of a Stryker config as JSON. Usage: node evaluate.mjs CONFIG OUTPUT
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { replaceLlmMutator } from "./llm-mutator.mjs";

const [config, output] = process.argv.slice(2);
replaceLlmMutator(config);
const exported = (await import(pathToFileURL(config))).default;
writeFileSync(output, JSON.stringify(exported) ?? "null");
process.exit();
