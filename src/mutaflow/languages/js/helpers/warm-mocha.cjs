// Runs Mocha's own command again and again in one process. It is also the reporter of those runs.
// worker-state.mjs has the project's modules load afresh each time.
const childProcess = require("node:child_process");
const Module = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const Reporter = require("./mocha.cjs");
const { serve } = require("./serve.cjs");
const mutantSwitch = require("./switch.cjs");

/** Mocha starts itself anew if it is given options of Node. This file then takes that command's place. */
const [node, , ...secondCommand] = process.argv;
let finish;
let child;

module.exports = class extends Reporter {
  whenFinished(runner) {
    // Mocha calls this after the global tear-down, in place of ending the process.
    this.done = (failures) => {
      runner.dispose();
      const { report } = this;
      if (failures && report.tests.every(({ failure }) => failure === null)) report.failure ||= "Mocha reported a failure";
      finish(report);
    };
  }
};

async function open({ entry, warm_args }) {
  const { WorkerState } = await import("./worker-state.mjs");
  const state = new WorkerState(/\/node_modules\/mocha\/|\/(warm-)?mocha\.cjs$/);
  const [, ...args] = secondCommand;
  const { main } = await import(pathToFileURL(join(entry, "../../lib/cli/cli.js")));
  importEsModules();
  handOverSecondCommand();
  let runs = 0;

  return async ({ bail, files, keeping_packages }) => {
    if (child) return void child.stdin.write("\n");
    mutantSwitch.refresh();
    const flags = [...(secondCommand.length ? args : warm_args), ...(bail ? ["--bail"] : [])];
    const keepsPackages = Boolean(files?.every((file) => keeping_packages.includes(file)));
    const { areKept } = state.begin({ objects: [] }, { keepsPackages });
    process.argv.splice(1, Infinity, secondCommand[0] ?? entry, ...flags);
    const report = await new Promise((resolve, reject) => {
      finish = resolve;
      if (secondCommand.length) return main(flags);
      delete require.cache[entry];
      import(`${pathToFileURL(entry)}?mutaflow=${++runs}`).catch(reject);
    });
    if (!report) return undefined;
    const { condition, isOld } = await state.end();
    return {
      ...report,
      stays_up: condition !== "spent",
      dirty_files: condition === "spent" && !isOld ? report.files : [],
      traced_files: report.files,
      is_stuck: condition === "stuck",
      kept_packages: areKept,
    };
  };
}

/** Node never reloads an ES module that was required. Mocha 11 and 12 import one that they cannot require. */
function importEsModules() {
  const { _compile } = Module.prototype;
  Module.prototype._compile = function (...args) {
    if (args[2]?.startsWith("module") && /[\\/]mocha[\\/].*esm-utils/.test(this.parent?.filename)) {
      throw Object.assign(new Error(`${args[1]} is an ES module`), { code: "ERR_REQUIRE_ESM" });
    }
    return _compile.apply(this, args);
  };
}

function handOverSecondCommand() {
  const { spawn } = childProcess;
  childProcess.spawn = (program, args, ...rest) => {
    const isMochas = (arg) => /[\\/]mocha[\\/]lib[\\/]cli[\\/]cli\.js$/.test(arg);
    const isOurs = program === node && Array.isArray(args) && args.some((arg) => arg.endsWith(__filename));
    const place = isOurs ? args.findIndex(isMochas) : -1;
    if (place < 0) return spawn(program, args, ...rest);
    child = spawn(node, args.toSpliced(place, 0, __filename), { stdio: ["pipe", "inherit", "inherit"] });
    child.once("exit", () => process.exit(1));
    child.stdin.write("\n");
    finish(undefined);
    return child;
  };
  Module.syncBuiltinESMExports();
}

if (require.main === module) serve(open);
