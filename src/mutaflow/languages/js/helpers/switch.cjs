// Switches a mutant on, and records which test reaches which mutants.
//
// Code that Stryker has instrumented keeps both in the global `__stryker__`.
// This file is loaded first in every Node process of a run, and provides that global in each of its contexts.
// The order is in a file, so that a process which a test starts obeys it too.
const { fstatSync, openSync, readSync, writeSync } = require("node:fs");
const { flushCompileCache } = require("node:module");
const { join } = require("node:path");
const vm = require("node:vm");

// Tests may mock all of these, so they are taken now.
const { parse, stringify } = JSON;
const { alloc } = Buffer;
const { cpuUsage, kill, pid } = process;
const NAME = "__stryker__";
const STEPS_BETWEEN_LOOKS = 65536;

let orderFile;
let hitsFile;
let driver;
let own;

/** Starts to obey the order in this folder. */
exports.start = (folder) => {
  orderFile = openSync(join(folder, "order.json"), "r");
  hitsFile = openSync(join(folder, "hits.jsonl"), "a");
  driver = require(exports.order().driver);
  const { createContext } = vm;
  vm.createContext = (...given) => {
    const context = createContext(...given);
    provide(context, vm.runInContext("globalThis", context));
    return context;
  };
  provide(globalThis, globalThis, () => (own ??= exports.namespaceFor(globalThis)));
  return exports;
};

exports.order = () => {
  const bytes = alloc(fstatSync(orderFile).size);
  readSync(orderFile, bytes, 0, bytes.length, 0);
  return parse(bytes.toString());
};

/** Whether instrumented code has run in this thread, outside any context that was made in it. */
exports.wasUsed = () => own !== undefined;

/** Makes a worker that is kept from run to run obey today's order. */
exports.refresh = () => {
  if (own) Object.defineProperties(own, Object.getOwnPropertyDescriptors(exports.namespaceFor(globalThis)));
};

exports.namespaceFor = (global) => {
  const order = exports.order();
  if (order.rounds && fstatSync(hitsFile).size > 0) giveUp(); // as an earlier test file of this run did
  if (order.coverage) flushCompileCache?.(); // Node saves it at exit, and a framework kills its workers
  // Stryker's code counts in `static` how often it runs each place, and in `hitCount` how often it runs the mutant.
  const counts = order.coverage ? recorder(global, order.hot_loop) : {};
  let hits = 0;
  const step = order.rounds ? loopWatcher(order, () => ({ ...counts, [order.mutant]: hits })) : () => {};
  return {
    mutantCoverage: { static: counts, perTest: {} },
    // With null in place of undefined, Stryker's code does not go on to look in the environment.
    get activeMutant() {
      step();
      return order.mutant;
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

/** Gives the function to call at each step of instrumented code. It ends a process that is in an endless loop. */
function loopWatcher({ rounds, least_seconds, hot }, counts) {
  const began = cpuUsage();
  const isPastItsRounds = () => Object.entries(counts()).some(([id, count]) => count > rounds && !hot.includes(id));
  let steps = 0;
  return () => {
    if (++steps % STEPS_BETWEEN_LOOKS > 0) return;
    if (cpuUsage(began).user >= least_seconds * 1e6 && isPastItsRounds()) giveUp();
  };
}

function giveUp() {
  writeSync(hitsFile, "endless");
  kill(pid, "SIGKILL");
}

/** The order is read at the first use, because a test framework may start a process long before it uses it. */
function provide(holder, global, get) {
  let namespace;
  if (Object.hasOwn(holder, NAME) || !Object.isExtensible(holder)) return;
  get ??= () => (namespace ??= exports.namespaceFor(global));
  Object.defineProperty(holder, NAME, { get, set() {}, configurable: true });
}

/** Each hit is written at once, since nothing tells us when a process or a test file has run its last line. */
function recorder(global, hotLoop) {
  const counts = {};
  let last = [];
  let seen = new Set();
  const set = (_, id) => {
    const place = driver.currentTest(global) ?? [];
    if (place[0] !== last[0] || place[1] !== last[1]) [last, seen] = [place, new Set()];
    if (!seen.has(id)) writeSync(hitsFile, stringify([id, place[0] ?? null, place[1] ?? null]) + "\n");
    seen.add(id);
    counts[id] = (counts[id] ?? 0) + 1;
    if (counts[id] === hotLoop) writeSync(hitsFile, stringify([id]) + "\n");
    return true;
  };
  return new Proxy({}, { set });
}
