// Writes the default export of a Stryker config as JSON. Usage: node evaluate.mjs CONFIG OUTPUT
// What the config read goes into OUTPUT.reads.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { watchReads } from "./config-reads.mjs";
import { replaceLlmMutator } from "./llm-mutator.mjs";

const [config, output] = process.argv.slice(2);
replaceLlmMutator(config);
const readsSoFar = watchReads();
const exported = (await import(pathToFileURL(config))).default;
writeFileSync(output, JSON.stringify(exported) ?? "null");
writeFileSync(`${output}.reads`, JSON.stringify(readsSoFar()));
process.exit();
