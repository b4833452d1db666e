// Tells whether a test file left anything in its worker that the next one could see.
//
// State that can be read is compared before and after the file. State that cannot, such as that of
// a package or of localStorage, counts as changed once the file has used it.
import Module, { createRequire } from "node:module";
import { runInNewContext } from "node:vm";

const require = createRequire(import.meta.url);
/** The modules of Node whose properties are compared. */
const WATCHED = [
  "assert",
  "assert/strict",
  "buffer",
  "crypto",
  "fs",
  "fs/promises",
  "os",
  "path",
  "process",
  "url",
  "util",
];
/** The modules that hold no state, or have it watched. Node never loads a module afresh. */
const HARMLESS = new RegExp(`^(node:)?(${WATCHED.join("|")})$|/vitest/dist/|/@vitest/`);
/** The globals of Node whose state can be read. Any other that Node adds may hide some. */
const TRANSPARENT = ["global", "process", "crypto", "navigator", "performance"];
const VITESTS_OWN = /^(__vitest_|VITEST_(WORKER|POOL)_ID$)/;
/** The kinds of active resource through which the worker prints, and talks to Vitest. */
const CHANNELS = ["MessagePort", "PipeWrap", "WriteWrap", "SimpleWriteWrap"];

const { ownKeys, getOwnPropertyDescriptor, defineProperty } = Reflect;
const { is } = Object;
const activeResources = process.getActiveResourcesInfo.bind(process);
const currentFolder = process.cwd.bind(process);
const timeline = performance.getEntries.bind(performance);

/** Takes the state of a worker in which no test has run. `vitest` is that package's main module. */
export function workerState(vitest) {
  let usedHiddenState = false;
  // Node makes many globals on first use, which would look like a change.
  const globals = ownKeys(globalThis).filter(isWatched).map(readGlobal);
  const hidden = reportUseOfHiddenState(vitest, () => {
    usedHiddenState = true;
  });
  const settable = settableAccessors(hidden);
  const leftATimer = watchTimers();
  const watched = objectsAmong([
    globalThis,
    ...globals,
    ...WATCHED.map(require),
    ...partsOfProcess(),
    ...partsOfVitest(vitest),
  ]);
  const describe = () => {
    const found = [ownKeys(require.cache).length, timeline().length, currentFolder()];
    found.push(...settable.map(([holder, key]) => holder[key]));
    for (const holder of watched) addProperties(holder, found);
    return found.concat(...Object.values(process._events), timersAndSockets());
  };
  const before = describe();
  return {
    isUnchanged() {
      const now = describe();
      if (usedHiddenState || leftATimer() || now.length !== before.length) return false;
      return now.every((value, index) => is(value, before[index]));
    },
    ownModulesOnly: (modules) => [...modules.idToModuleMap.values()].every(isReloadedOrHarmless),
  };
}

/** Says whether a module leaves no state. Vitest reloads all that it has not left to Node. */
function isReloadedOrHarmless({ meta }) {
  return !meta?.externalize || HARMLESS.test(meta.externalize);
}

function objectsAmong(holders) {
  const withPrototypes = holders.flatMap((holder) => [holder, holder?.prototype]);
  return [...new Set(withPrototypes)].filter((holder) => holder === Object(holder));
}

function partsOfProcess() {
  const { env, _events, argv, execArgv, versions, stdin, stdout, stderr } = process;
  return [env, _events, argv, execArgv, versions, stdin, stdout, stderr];
}

/**
 * Gives the holder and the key of each property that keeps its value behind a getter and a setter,
 * as `process.exitCode` and `globalThis.performance` do. An assignment leaves its descriptor alone.
 */
function settableAccessors(hiddenGlobals) {
  const isReadable = (key) => !hiddenGlobals.includes(key) && readGlobal(key) !== undefined;
  const globals = ownKeys(globalThis).filter(isWatched).filter(isReadable);
  const properties = [
    ...globals.map((key) => [globalThis, key]),
    ...Object.keys(process).map((key) => [process, key]),
  ];
  return properties.filter(([holder, key]) => getOwnPropertyDescriptor(holder, key).set);
}

/**
 * Gives a function that says whether a timer that was set since is still pending.
 * Node's list of active resources leaves out those on which `unref` was called.
 */
function watchTimers() {
  let timers = [];
  const apply = (original, self, args) => {
    const timer = Reflect.apply(original, self, args);
    timers.push(timer);
    return timer;
  };
  for (const name of ["setTimeout", "setInterval"]) {
    globalThis[name] = new Proxy(globalThis[name], { apply });
  }
  return () => {
    timers = timers.filter((timer) => !timer._destroyed);
    return timers.length > 0;
  };
}

/** Gives the objects that `expect.extend`, `addEqualityTesters` and Chai's plug-ins change. */
function partsOfVitest({ chai, expect, vi }) {
  const registry = globalThis[Symbol.for("$$jest-matchers-object")];
  const { matchers, customEqualityTesters } = registry ?? {};
  return [matchers, customEqualityTesters, expect, vi, ...Object.values(chai)];
}

/** Calls `report` at each use of state that cannot be read. It gives the globals that hold some. */
function reportUseOfHiddenState({ chai, expect }, report) {
  const ofTheLanguage = runInNewContext("Reflect.ownKeys(globalThis)");
  const hiddenGlobals = [];
  for (const key of Object.getOwnPropertyNames(globalThis)) {
    const value = isWatched(key) && readGlobal(key);
    const canBeCompared = ofTheLanguage.includes(key) || TRANSPARENT.includes(key);
    if (!value || typeof value !== "object" || canBeCompared) continue;
    reportReads(key, value, report);
    hiddenGlobals.push(key);
  }
  const isHidden = (name) => !HARMLESS.test(name);
  reportCalls(Module.prototype, "require", isHidden, report);
  reportCalls(process, "getBuiltinModule", isHidden, report);
  for (const holder of [expect, chai.expect]) {
    reportCalls(holder, "addSnapshotSerializer", () => true, report);
  }
  return hiddenGlobals;
}

function reportReads(key, value, report) {
  const get = () => {
    report();
    return value;
  };
  const set = (other) =>
    defineProperty(globalThis, key, { value: other, writable: true, configurable: true });
  defineProperty(globalThis, key, { get, set, configurable: true });
}

function reportCalls(holder, name, counts, report) {
  const original = holder[name];
  if (!original) return;
  holder[name] = function (...args) {
    if (counts(args[0])) report();
    return original.apply(this, args);
  };
}

/** Gives the value of a global. The switch is left out, because it is meant to change. */
function readGlobal(key) {
  try {
    return key === "__stryker__" ? undefined : globalThis[key];
  } catch {
    return undefined; // Node's localStorage throws unless it was given a file
  }
}

function isWatched(key) {
  return typeof key !== "string" || !VITESTS_OWN.test(key);
}

function addProperties(holder, found) {
  const isShared = holder === globalThis || holder === process.env;
  for (const key of ownKeys(holder)) {
    if (isShared && !isWatched(key)) continue;
    const { value, get } = getOwnPropertyDescriptor(holder, key);
    found.push(key, get ?? value);
  }
}

function timersAndSockets() {
  return activeResources().filter((kind) => !CHANNELS.includes(kind));
}
