// Switches a mutant on, and records which test reaches which mutants.
//
// Code that Stryker has instrumented keeps both in the global `__stryker__`. This file is loaded
// first in every Node process of a run, and provides that global in each of its contexts.
// The request is in a file, so that a process which a test starts obeys it too.
const { fstatSync, openSync, readSync, writeSync } = require("node:fs");
const { flushCompileCache } = require("node:module");
const { join } = require("node:path");
const vm = require("node:vm");
const recorder = require("./recorder.cjs");

// Tests may mock all of these, so they are taken now.
const { parse, stringify } = JSON;
const { alloc } = Buffer;
const { cpuUsage, kill, pid } = process;
const { create, keys } = Object;
const { defineProperty } = Reflect;
const NO_TEST = [];
const NAME = "__stryker__";
const STEPS_BETWEEN_CHECKS = 65536;

let requestFile;
let hitsFile;
let driver;
/** The `__stryker__` of this thread's main context, once code has asked for it. */
let mainNamespace;

/** Starts to obey the request in this folder. */
exports.start = (folder) => {
  requestFile = openSync(join(folder, "request.json"), "r");
  hitsFile = openSync(join(folder, "hits.jsonl"), "a");
  driver = require(exports.request().driver);
  recorder.start(folder, { driver, request: exports.request, isLate: !module.isPreloading });
  const { createContext } = vm;
  vm.createContext = (...args) => {
    const context = createContext(...args);
    const global = vm.runInContext("globalThis", context);
    provide(context, global);
    recorder.provide(context, global);
    return context;
  };
  provide(globalThis, globalThis, () => (mainNamespace ??= exports.namespaceFor(globalThis)));
  return exports;
};

/** Reads the current request. runners/driver.py says what it holds. */
exports.request = () => {
  const bytes = alloc(fstatSync(requestFile).size);
  readSync(requestFile, bytes, 0, bytes.length, 0);
  return parse(bytes.toString());
};

/** Says whether instrumented code has run in this thread, outside any context made in it. */
exports.wasUsed = () => mainNamespace !== undefined;

/** Makes a worker that is kept from run to run obey the current request. */
exports.refresh = () => {
  recorder.refresh();
  if (!mainNamespace) return;
  const current = exports.namespaceFor(globalThis);
  Object.defineProperties(mainNamespace, Object.getOwnPropertyDescriptors(current));
};

/** Makes the `__stryker__` of one context, for the current request. */
exports.namespaceFor = (global) => {
  const request = exports.request();
  // An earlier test file of this run may have met an infinite loop.
  if (request.rounds && fstatSync(hitsFile).size > 0) endInfiniteLoop();
  // Node saves this cache at exit, and a framework kills its workers.
  if (request.coverage) flushCompileCache?.();
  // Stryker's code counts the runs of each place in `static`, and of the mutant in `hitCount`.
  const counts = {};
  const mutantCoverage = { static: counts, perTest: {} };
  if (request.coverage) defineProperty(mutantCoverage, "static", { get: coverageRecorder(global, request.hot_loop) });
  let hits = 0;
  const allCounts = () => ({ ...counts, [request.mutant]: hits });
  const step = request.rounds ? loopWatcher(request, allCounts) : () => {};
  return {
    mutantCoverage,
    // With null in place of undefined, Stryker's code does not go on to look in the environment.
    get activeMutant() {
      step();
      return request.mutant;
    },
    // Stryker's own hitLimit is left unset, because it throws an error that a test may catch.
    get hitCount() {
      return hits;
    },
    set hitCount(value) {
      hits = value;
    },
  };
};

/** Gives the function that instrumented code calls at each step. It ends an infinite loop. */
function loopWatcher({ rounds, least_seconds, hot }, counts) {
  const began = cpuUsage();
  const isPastItsRounds = ([id, count]) => count > rounds && !hot.includes(id);
  let steps = 0;
  return () => {
    if (++steps % STEPS_BETWEEN_CHECKS > 0) return;
    const hasHadItsTime = cpuUsage(began).user >= least_seconds * 1e6;
    if (hasHadItsTime && Object.entries(counts()).some(isPastItsRounds)) endInfiniteLoop();
  };
}

function endInfiniteLoop() {
  writeSync(hitsFile, "infinite loop");
  kill(pid, "SIGKILL");
}

/**
 * Defines `__stryker__` on a context's global object. The request is read at its first use, because
 * a test framework may start a process long before it uses it.
 */
function provide(holder, global, get) {
  let namespace;
  if (Object.hasOwn(holder, NAME) || !Object.isExtensible(holder)) return;
  get ??= () => (namespace ??= exports.namespaceFor(global));
  Object.defineProperty(holder, NAME, { get, set() {}, configurable: true });
}

/**
 * Gives the function for the object in which Stryker's code counts each place, for the running test.
 *
 * A place that the test has not reached is missing from that object, so its first count meets the
 * prototype, which records it. Later counts cost what they do under Stryker itself. A hit is
 * written at once, because nothing tells us when a process or a test file has run its last line.
 */
function coverageRecorder(global, hotLoop) {
  const totals = new Map();
  let test = NO_TEST;
  let steps = 0;
  const write = (record) => writeSync(hitsFile, `${stringify(record)}\n`);
  const unreached = new Proxy({}, {
    get: () => 0,
    set(_, id, value, holder) {
      write([id, test[0] ?? null, test[1] ?? null]);
      return defineProperty(holder, id, { value, writable: true, enumerable: true });
    },
  });
  let counts = create(unreached);
  const markHotLoops = () => {
    for (const id of keys(counts)) {
      const before = totals.get(id) ?? 0;
      totals.set(id, before + counts[id]);
      if (before < hotLoop && before + counts[id] >= hotLoop) write([id]);
      counts[id] = 0;
    }
  };
  return () => {
    const now = driver.currentTest(global) ?? NO_TEST; // its file and its name
    if (now[0] !== test[0] || now[1] !== test[1]) {
      markHotLoops();
      test = now;
      counts = create(unreached);
    } else if (++steps >= hotLoop / 4) {
      markHotLoops();
      steps = 0;
    }
    return counts;
  };
}
