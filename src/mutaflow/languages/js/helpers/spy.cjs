// Loaded first in each Node process of the project's test script, to see how the script starts a test framework.
// script.py writes the order, and reads the records.
const { appendFileSync, fstatSync, readFileSync, realpathSync } = require("node:fs");
const { dirname, join, sep } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const folder = process.env.MUTAFLOW_SPY;
const record = (name, value) => appendFileSync(join(folder, name), JSON.stringify(value) + "\n");

function realEntry() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return ""; // as for `node -e`
  }
}

/** Each flag goes with its value. Its options, such as `--coverage.provider v8`, do no harm and stay. */
function without(flags, words) {
  const isDropped = (word = "") => flags.includes(word.split("=")[0].replace(/\.enabled$/, ""));
  return words.filter((word, at) => !isDropped(word) && !(["true", "false"].includes(word) && isDropped(words[at - 1])));
}

/** A step is any other Node process, such as a linter, a compiler or a wrapper. */
function watchStep(entry, forgives, leftOut) {
  const name = [entry, ...process.argv.slice(2)].join(" ");
  const parent = Number(process.env.MUTAFLOW_STEP);
  process.env.MUTAFLOW_STEP = process.pid;
  if (leftOut.includes(name)) process.exit(0);
  const output = fstatSync(1).ino;
  process.env.MUTAFLOW_OUTPUT ??= output;
  const only_logs = output > 0 && String(output) === process.env.MUTAFLOW_OUTPUT;
  record("steps", { name, pid: process.pid, parent, only_logs });
  process.on("exit", (code) => {
    if (code || process.exitCode) record("failed", process.pid);
    if (forgives && parent) process.exitCode = 0;
  });
}

function watch() {
  const { frameworks, skip, forgives, left_out } = JSON.parse(readFileSync(join(folder, "order.json"), "utf8"));
  const entry = realEntry();
  const isIn = (name) => (dirname(entry) + sep).includes(`${sep}node_modules${sep}${name}${sep}`);
  const framework = frameworks.find(({ packages }) => packages.some(isIn));
  if (!framework) return watchStep(entry, forgives, left_out);
  // The framework's own workers and the tests' children are no launches.
  delete process.env.MUTAFLOW_SPY;
  record("wrappers", Number(process.env.MUTAFLOW_STEP));
  delete process.env.MUTAFLOW_STEP;
  delete process.env.MUTAFLOW_OUTPUT;
  const args = without(framework.drops, process.argv.slice(2));
  if (skip) {
    const { execPath, execArgv, env } = process;
    record("launches", { framework: framework.name, node: [execPath, ...execArgv], entry, args, cwd: process.cwd(), env, at: Date.now() });
    process.exit(0);
  }
  process.argv.splice(2, Infinity, ...args, ...framework.adds);
  record("runs", "started");
  process.on("exit", (code) => (code || process.exitCode) || record("runs", "passed"));
}

if (folder && isMainThread) watch();
