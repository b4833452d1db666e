// Records what a run executes and reads: probes, files, packages and variables.
//
// switch.cjs starts it in every thread of a run. Each record is written at once, so that a crash
// loses none. footprints.py says what a record holds, and decides what it means.
const fs = require("node:fs");
const { join, resolve, sep } = require("node:path");
const { fileURLToPath } = require("node:url");
const { runInNewContext } = require("node:vm");
const { isMainThread } = require("node:worker_threads");

// Tests may mock all of these, so they are taken now.
const { existsSync, openSync, readFileSync, writeSync } = fs;
const { parse, stringify } = JSON;
const { apply, defineProperty, get, getOwnPropertyDescriptor, has, ownKeys, set } = Reflect;

const PROBE = "__mutaflow__";
/** What each function of `fs` learns of its first argument. */
const LEARNS = {
  file: ["readFile", "open", "createReadStream", "copyFile", "openAsBlob"],
  place: ["exists", "access", "stat", "lstat"],
  folder: ["readdir", "opendir"],
  tree: ["cp", "glob"],
};
const PACKAGE = /^.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/;
const NODES_LOADER = "node:internal/modules/";
const NODES_ERRORS = "node:internal/errors";
/** Node reads a source to describe a failure in it. */
const DESCRIBES_FAILURES = /^node:(internal\/)?(assert|errors|source_map)/;
const PASSES_ON = /^(evalmachine|node:(internal\/)?fs)/;

let log;
let home;
let frameworkPackages;
let driver;
let currentRequest;
/** Whether this thread is a driver that stays up. What it loads serves later runs too. */
let staysUp;
/** The global object of the context that was last seen to run. */
let activeGlobal = globalThis;
let generation = 0;
let isBusy = false;
let readsSeen = { test: [], keys: new Set() };
const watched = new WeakSet();

/** Starts to record, if the folder asks for that. `isLate` means that code has run already. */
exports.start = (folder, options) => {
  const settingsFile = join(folder, "recording.json");
  if (!existsSync(settingsFile)) return;
  const settings = parse(readFileSync(settingsFile, "utf8"));
  log = openSync(join(folder, "records.jsonl"), "a");
  home = settings.home + sep;
  frameworkPackages = new Set(settings.framework_packages);
  ({ driver, request: currentRequest } = options);
  staysUp = isMainThread && process.argv[1] === join(__dirname, "serve.cjs");
  if (options.isLate) write("unseen", "", "test", []);
  watchFiles();
  watchContext(globalThis);
  exports.provide(globalThis, globalThis);
};

/** Makes a thread that is kept from run to run record everything anew. */
exports.refresh = () => {
  generation++;
  readsSeen = { test: [], keys: new Set() };
};

/** Notes that no test file's context is running any more. */
exports.leaveContext = () => {
  activeGlobal = globalThis;
};

/** Records that a test file has loaded a module through a server, which reads it only once. */
exports.served = (path, testFile, { asText }) => {
  if (!log) return;
  const subject = PACKAGE.exec(path)?.[0] ?? path;
  write("file", subject, "server", [testFile]);
  if (asText) write("file", subject, "test", [testFile]); // no probe shows the text of a script
};

/** Defines the function that probes call, on the global object of a context. */
exports.provide = (holder, global) => {
  if (!log || Object.hasOwn(holder, PROBE) || !Object.isExtensible(holder)) return;
  const by = staysUp && global === globalThis ? "setup" : "test";
  let ownGeneration;
  let takesCoverage;
  let test = [];
  let seen;
  const probe = (id) => {
    if (ownGeneration !== generation) {
      ownGeneration = generation;
      takesCoverage = currentRequest().coverage;
      seen = new Set();
      watchContext(global);
    }
    if (takesCoverage) {
      const now = driver.currentTest(global) ?? [];
      if (now[0] !== test[0] || now[1] !== test[1]) [test, seen] = [now, new Set()];
    }
    if (seen.has(id)) return;
    seen.add(id);
    if (by === "test") activeGlobal = global;
    write("ran", id, by, test);
  };
  activeGlobal = global;
  defineProperty(holder, PROBE, { value: probe, configurable: true });
};

function write(what, subject, by, [file = null, test = null]) {
  writeSync(log, `${stringify([what, subject, by, file, test])}\n`);
}

/** Writes a read once for each test. `whose` gives the reader, or nothing if it does not count. */
function record(what, subject, whose, { hasOneReader = false } = {}) {
  if (isBusy) return;
  isBusy = true;
  try {
    const test = driver.currentTest(activeGlobal) ?? [];
    if (test[0] !== readsSeen.test[0] || test[1] !== readsSeen.test[1]) {
      readsSeen = { test, keys: new Set() };
    }
    const key = `${what} ${subject}`;
    if (readsSeen.keys.has(key)) return;
    let by = whose(callers(), test);
    if (by === "tool" && subject.endsWith(".snap")) by = "test"; // it is read for each run
    if (by === "test" && staysUp && !test[0]) by = "setup";
    if (!by || readsSeen.keys.has(`${key} ${by}`)) return;
    readsSeen.keys.add(hasOneReader || by === "test" ? key : `${key} ${by}`);
    write(what, subject, by, test);
  } finally {
    isBusy = false;
  }
}

// Who is reading

let captureFiles;

/** Gives the files on the stack, from the innermost. A context of its own keeps `Error` untouched. */
function callers() {
  captureFiles ??= runInNewContext(`
    Error.stackTraceLimit = 40;
    Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName());
    () => new Error().stack`);
  const files = captureFiles();
  // V8 gives a text while it formats another stack, for which a source map is being read.
  if (typeof files === "string") return [NODES_ERRORS];
  return [...files].filter((file) => file && file !== __filename && !PASSES_ON.test(file));
}

function packageOf(file) {
  const name = PACKAGE.exec(file)?.[1].replace("\\", "/");
  return name?.startsWith(".") ? undefined : name; // Vite puts the user's config in such a folder
}

function isUsers(file) {
  return !file.startsWith("node:") && !packageOf(file) && pathOf(file)?.startsWith(home);
}

/** Tells a test's own read from one by the framework, or by a module loader. */
function readerOfFile(files, test) {
  const { own, loader, scanner } = driver.packages;
  if (files[0]?.startsWith(NODES_LOADER)) return staysUp ? "tool" : "loader";
  if (DESCRIBES_FAILURES.test(files[0])) return "tool";
  for (const file of files) {
    const name = packageOf(file) ?? "";
    if (isUsers(file)) return "test";
    if ((name || file) === scanner) return "scanner";
    if (name === loader && file === files[0]) return "loader";
    if (own.test(name) || file.startsWith(NODES_LOADER)) return "tool";
  }
  return staysUp && !test[0] ? "tool" : "test";
}

/** A framework looks into packages to resolve them, which does not make them its own. */
function readerOfPackage(path) {
  return (files, test) => {
    const by = readerOfFile(files, test);
    const isUsed = files[0]?.startsWith(NODES_LOADER) || path.endsWith(".json");
    return by === "tool" && !isUsed ? undefined : by;
  };
}

/** What the framework and Node read about the terminal or the CI service does not count. */
function readerOfVariable(files) {
  const [caller = "node:", next = "node:"] = files;
  if (caller.startsWith("node:") || pathOf(caller)?.startsWith(__dirname)) return undefined;
  // Vitest's `import.meta.env` stands between a test and the variables.
  return !frameworkPackages.has(packageOf(caller)) || isUsers(next) ? "test" : undefined;
}

/** A child process gets all variables, and may read any of them. */
function readerOfEnvironment(files) {
  return readerOfVariable(files.filter((file) => file !== "node:child_process"));
}

// Files

function pathOf(argument) {
  try {
    const isUrl = argument?.href || String(argument).startsWith("file:");
    if (isUrl) return fileURLToPath(String(argument));
    const isPath = typeof argument === "string" || Buffer.isBuffer(argument);
    return isPath ? resolve(String(argument)) : undefined;
  } catch {
    return undefined; // the call itself will fail
  }
}

function watchFiles() {
  for (const [what, names] of Object.entries(LEARNS)) {
    for (const name of names) {
      const noticing = (original, self, args) => {
        if (name === "glob") notice(what, args[1]?.cwd ?? ".");
        else notice(what === "folder" && args[1]?.recursive ? "tree" : what, args[0]);
        return apply(original, self, args);
      };
      for (const [holder, key] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) {
        if (holder[key]) holder[key] = new Proxy(holder[key], { apply: noticing });
      }
    }
  }
}

function notice(what, argument) {
  if (what !== "file" && typeof argument === "string" && argument.includes("node_modules")) return;
  const path = pathOf(argument);
  if (!path) return;
  // Jest gives a context its variables after making it, and before it reads the first module.
  if (activeGlobal !== globalThis && what === "file") watchContext(activeGlobal);
  const packageFolder = PACKAGE.exec(path)?.[0];
  if (!packageFolder) {
    if (`${path}${sep}`.startsWith(home)) record(what, path, readerOfFile);
  } else if (what === "file" && !path.endsWith("package.json")) {
    record(what, packageFolder, readerOfPackage(path), { hasOneReader: true });
  }
}

// Variables, and the text of functions

function watchContext(global) {
  const { process } = global;
  if (process?.env && !watched.has(process)) {
    watched.add(process);
    process.env = watchedVariables(process.env);
  }
  const prototype = global.Function?.prototype;
  if (prototype && !watched.has(prototype)) {
    watched.add(prototype);
    set(prototype, "toString", new Proxy(prototype.toString, { apply: noticingText }));
  }
}

function watchedVariables(variables) {
  /** The names that a copy of all variables has yet to read. The copy is one read as a whole. */
  let listed = [];
  const notice = (name) => {
    if (typeof name === "string") record("variable", name, readerOfVariable);
  };
  return new Proxy(variables, {
    get(target, name) {
      if (name === listed.at(-1)) listed.pop();
      else if (Object.hasOwn(target, name) || !has(target, name)) notice(name);
      return get(target, name);
    },
    has(target, name) {
      if (name !== listed.at(-1)) notice(name);
      return has(target, name);
    },
    getOwnPropertyDescriptor(target, name) {
      if (!listed.includes(name)) notice(name);
      return getOwnPropertyDescriptor(target, name);
    },
    ownKeys(target) {
      record("environment", "", readerOfEnvironment);
      listed = ownKeys(target).reverse();
      return ownKeys(target);
    },
    set: (target, name, value) => set(target, name, value),
  });
}

/** A function's text may run elsewhere, or be searched for the names of its parameters. */
function noticingText(original, self, args) {
  const text = apply(original, self, args);
  if (text.includes(PROBE)) {
    const ids = text.match(/\b1\d{9}\b/g)?.join() ?? "";
    const isFrameworks = (file = "") => driver.packages.own.test(packageOf(file) ?? "");
    record("text", ids, ([caller]) => (isFrameworks(caller) ? undefined : "test"));
  }
  return text;
}
