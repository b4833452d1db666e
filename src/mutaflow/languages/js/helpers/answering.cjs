// What the helpers that stay up have in common: their loop, and their memory of earlier answers.
// resident_helper.py holds the other side.
const { createHash } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { flushCompileCache } = require("node:module");
const { join } = require("node:path");
const { createInterface } = require("node:readline");

const hashOf = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");
exports.hashOf = hashOf;

/** Answers JSON-RPC requests, one a line, until the input ends. */
exports.answer = async (methods) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    const result = await methods[method](params);
    flushCompileCache?.(); // Node saves it at exit, and this process is killed
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  }
};

/**
 * Gives what `compute` makes of the inputs, or what it made of the same inputs before.
 * The folder holds one answer for each subject, so it does not grow with the edits.
 */
exports.remembered = async ({ folder, version }, subject, inputs, compute) => {
  const [file, key] = [join(folder, `${hashOf(subject).slice(0, 24)}.json`), hashOf([version, inputs])];
  const earlier = readIfWhole(file);
  if (earlier?.key === key) return earlier.value;
  const value = await compute();
  mkdirSync(folder, { recursive: true });
  writeFileSync(`${file}.${process.pid}`, JSON.stringify({ key, value }));
  renameSync(`${file}.${process.pid}`, file);
  return value;
};

function readIfWhole(file) {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}
