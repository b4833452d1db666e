// Usage: node evaluate.mjs CONFIG OUTPUT. Writes the default export of a Stryker config as JSON.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { standIn } from "./llm-mutator.mjs";

const [config, output] = process.argv.slice(2);
standIn(config);
const exported = (await import(pathToFileURL(config))).default;
writeFileSync(output, JSON.stringify(exported) ?? "null");
process.exit();
