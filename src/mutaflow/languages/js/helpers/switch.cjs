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
const ROUNDS_BETWEEN_LOOKS = 4096;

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
  const { mutant, coverage, rounds, least_seconds, hot_loop } = exports.order();
  if (rounds && fstatSync(hitsFile).size > 0) giveUp(); // as an earlier test file of this run did
  if (coverage) flushCompileCache?.(); // Node saves it at exit, and a framework kills its workers
  // With null in place of undefined, Stryker's code does not go on to look in the environment.
  const namespace = { activeMutant: mutant, mutantCoverage: { static: coverage ? recorder(global, hot_loop) : {}, perTest: {} } };
  // Stryker's code adds 1 to hitCount each time that the mutant runs. Past hitLimit it would throw, which a test may catch.
  let count = 0;
  const began = cpuUsage();
  const isLate = () => count % ROUNDS_BETWEEN_LOOKS === 0 && cpuUsage(began).user >= least_seconds * 1e6;
  const set = () => rounds && ++count > rounds && isLate() && giveUp();
  return Object.defineProperty(namespace, "hitCount", { get: () => count, set, configurable: true });
};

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
    if ((counts[id] = (counts[id] ?? 0) + 1) === hotLoop) writeSync(hitsFile, stringify([id]) + "\n");
    return true;
  };
  return new Proxy({}, { set });
}
