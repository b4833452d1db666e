// Records how the project's test script starts its test frameworks, and what else it runs.
//
// This file is loaded first in each Node process of the script. script.py writes its request, and
// reads its records.
const { spawnSync } = require("node:child_process");
const { appendFileSync, fstatSync, readFileSync, realpathSync } = require("node:fs");
const { dirname, join, sep } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const folder = process.env.MUTAFLOW_OBSERVER;
const record = (name, value) => appendFileSync(join(folder, name), JSON.stringify(value) + "\n");

function observe() {
  const request = JSON.parse(readFileSync(join(folder, "request.json"), "utf8"));
  const entry = realEntry();
  const entryFolder = dirname(entry) + sep;
  const holdsEntry = (name) => entryFolder.includes(`${sep}node_modules${sep}${name}${sep}`);
  const isRunOf = ({ packages, node_flag, subcommand }) => {
    if (node_flag) return process.execArgv.includes(node_flag);
    return packages.some(holdsEntry) && (!subcommand || process.argv[2] === subcommand);
  };
  const framework = request.frameworks.find(isRunOf);
  if (framework) observeFramework(framework, entry, request);
  else observeStep(entry, request);
}

/** Gives the real path of this process's main file. */
function realEntry() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return ""; // as for `node -e`
  }
}

/** Records a test framework's launch and ends it, or lets it run and records whether it passed. */
function observeFramework(framework, entry, { skip_tests }) {
  // The framework's own workers and the tests' children are no launches.
  delete process.env.MUTAFLOW_OBSERVER;
  record("wrappers", Number(process.env.MUTAFLOW_STEP));
  delete process.env.MUTAFLOW_STEP;
  delete process.env.MUTAFLOW_OUTPUT;
  Object.assign(process.env, framework.added_variables);
  const { node_flag, dropped_flags } = framework;
  const args = node_flag ? process.argv.slice(1) : withoutFlags(process.argv.slice(2), dropped_flags);
  const nodeFlags = node_flag ? withoutFlags(process.execArgv, dropped_flags) : process.execArgv;
  if (skip_tests) {
    record("launches", {
      framework: framework.name,
      node: [process.execPath, ...nodeFlags],
      entry: node_flag ? "" : entry,
      args,
      cwd: process.cwd(),
      env: process.env,
      at: Date.now(),
    });
    process.exit(0);
  }
  record("runs", "started");
  process.on("exit", (code) => {
    if (!code && !process.exitCode) record("runs", "passed");
  });
  if (!node_flag) {
    process.argv.splice(2, Infinity, ...args, ...framework.added_flags);
  } else if (nodeFlags.length < process.execArgv.length) {
    // Node has read its own flags already.
    process.exit(spawnSync(process.execPath, [...nodeFlags, ...args], { stdio: "inherit" }).status ?? 1);
  }
}

/** Records a step, which is any other Node process, such as a linter, a compiler or a wrapper. */
function observeStep(entry, { ignore_failures, skipped_steps }) {
  const name = [entry, ...process.argv.slice(2)].join(" ");
  const parent = Number(process.env.MUTAFLOW_STEP);
  process.env.MUTAFLOW_STEP = process.pid;
  if (skipped_steps.includes(name)) process.exit(0);
  // A step only logs if it prints to the same file as the first step, and not into a pipe.
  const output = fstatSync(1).ino;
  process.env.MUTAFLOW_OUTPUT ??= output;
  const only_logs = output > 0 && String(output) === process.env.MUTAFLOW_OUTPUT;
  record("steps", { name, pid: process.pid, parent, only_logs });
  process.on("exit", (code) => {
    if (code || process.exitCode) record("failed", process.pid);
    if (ignore_failures && parent) process.exitCode = 0;
  });
}

/** Removes flags with their values. Their options, such as `--coverage.provider v8`, may stay. */
function withoutFlags(args, flags) {
  const nameOf = (arg) => arg.split("=")[0].replace(/\.enabled$/, "");
  const isFlag = (arg = "") => flags.includes(nameOf(arg)) || flags.includes(`${nameOf(arg)}=`);
  const isValue = (arg, index) =>
    flags.includes(`${args[index - 1]}=`) || (["true", "false"].includes(arg) && isFlag(args[index - 1]));
  return args.filter((arg, index) => !isFlag(arg) && !isValue(arg, index));
}

if (folder && isMainThread) observe();
