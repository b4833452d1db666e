// Keeps a worker fit for one run of tests after another, and says how far that is so.
//
// A worker is "clean" while no test has left a trace in it. Then it is as good as new.
// It is "traced" once one has, as by loading a package. Before the next run, its globals are put
// back and its modules load afresh, unless that run asks to keep them.
// It is "stuck" while it holds a trace that cannot be undone, and "spent" if it must not run again.
import Module, { createRequire, isBuiltin } from "node:module";
import { runInNewContext } from "node:vm";
import { Leftovers } from "./leftovers.mjs";
import { canBeRestored, dataOf, Properties, read } from "./properties.mjs";
import { Modules } from "./reloading.mjs";

const require = createRequire(import.meta.url);
/** The modules of Node that hold no state but in their properties. Any other may hide some. */
const TRANSPARENT_MODULES = [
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
].map((name) => `node:${name}`);
/** The globals of Node whose state can be read. Any other that Node adds may hide some. */
const TRANSPARENT_GLOBALS = ["global", "process", "crypto", "navigator", "performance"];
/** The switch is meant to change. Listeners are watched through their own methods. */
const UNWATCHED = /^(__stryker__|_events|_eventsCount|__vitest_.*|VITEST_(WORKER|POOL)_ID)$/;
/** The runs and the growth after which a worker is replaced. Vitest keeps runners, and Node ES modules. */
const MOST_RUNS = 1000;
const MOST_GROWTH = 400 << 20;

// Tests may mock these, so they are taken now.
const { defineProperty, ownKeys } = Reflect;
const { chdir, cwd } = process;
const { rss } = process.memoryUsage;
const timeline = performance;
const isUnwatched = (key) => typeof key === "string" && UNWATCHED.test(key);

export class WorkerState {
  #modules;
  #leftovers;
  #framework;
  #isFrameworks;
  #hiddenGlobals = new Map();
  /** What a run must find. It is taken anew for each window. */
  #before;
  #loadedOfNode = new Set(TRANSPARENT_MODULES);
  #isRunning = false;
  #didLoad = false;
  #isTraced = false;
  #isStuck = false;
  #needsRenewal = false;
  #runs = 0;
  #firstSize;

  /** Make it before the framework loads. `frameworkUrls` is a pattern for the framework's modules. */
  constructor(frameworkUrls) {
    this.#isFrameworks = (url) => frameworkUrls.test(url);
    this.#modules = new Modules((url) => this.noteLoad(url), this.#isFrameworks);
    const ofTheLanguage = runInNewContext("Reflect.ownKeys(globalThis)");
    for (const key of Object.getOwnPropertyNames(globalThis)) {
      const isSeen = isUnwatched(key) || ofTheLanguage.includes(key) || TRANSPARENT_GLOBALS.includes(key);
      const value = isSeen ? undefined : read(globalThis, key);
      if (value && typeof value === "object") this.#hiddenGlobals.set(key, value);
    }
  }

  /** Notes that tests have loaded a module which their framework leaves to Node. */
  noteLoad(name) {
    if (!this.#isRunning || typeof name !== "string" || this.#isFrameworks(name)) return;
    const url = isBuiltin(name) && !name.startsWith("node:") ? `node:${name}` : name;
    if (!TRANSPARENT_MODULES.includes(url)) this.#didLoad = true;
    if (isBuiltin(url) && !this.#loadedOfNode.has(url)) {
      this.#loadedOfNode.add(url);
      watchModuleOfNode(this.#before.properties, url);
    }
  }

  /** Notes that tests have used state that can be neither read nor put back. */
  noteHiddenState() {
    if (this.#isRunning) this.#isStuck = true;
  }

  /**
   * Gets ready for a run. `framework` has its objects that tests may change, and may `reset` the rest.
   * With `hasWindow`, an environment such as jsdom has just set its globals.
   */
  begin(framework, { keepsPackages = false, hasWindow = false } = {}) {
    this.#framework = framework;
    if (!this.#leftovers) this.#startWatching(hasWindow);
    const areKept = this.#needsRenewal && keepsPackages;
    if (areKept) this.#modules.forget({ packages: false });
    else if (this.#needsRenewal) this.#renew();
    this.#before ??= this.#take(hasWindow);
    this.#leftovers.begin();
    this.#modules.beginTests({ areKept });
    this.#didLoad = false;
    this.#isRunning = true;
    return { areKept };
  }

  /** Ends what the run has left running. It gives the worker's condition, and whether the run left a trace. */
  async end() {
    const { properties, listeners, folder, entries, hasWindow } = this.#before;
    const left = await this.#leftovers.end();
    this.#isRunning = false;
    this.#modules.endTests();
    const changes = properties.changes();
    const isOtherwiseSame =
      cwd() === folder && timeline.getEntries().length === entries && !newListeners(listeners).length;
    const hasLostListeners = listeners.some(([event, listener]) => !process.rawListeners(event).includes(listener));
    this.#isStuck ||= hasLostListeners || !changes.every(canBeRestored);
    this.#isStuck ||= this.#didLoad && !this.#modules.canAllReload;
    const hasChanged = changes.length > 0 || left !== "none" || !isOtherwiseSame;
    const leftATrace = hasWindow || this.#didLoad || hasChanged || this.#isStuck;
    this.#isTraced ||= leftATrace;
    this.#needsRenewal ||= leftATrace;
    // Packages hold on to their window, which is about to close.
    if (hasWindow) {
      this.#renew();
      this.#before = undefined;
    }
    this.#firstSize ??= rss();
    const isOld = ++this.#runs >= MOST_RUNS || rss() > this.#firstSize + MOST_GROWTH;
    const isSpent = left === "running" || isOld;
    const condition = isSpent ? "spent" : this.#isStuck ? "stuck" : this.#isTraced ? "traced" : "clean";
    return { condition, leftATrace, isOld };
  }

  #renew() {
    const { properties, listeners, folder } = this.#before;
    this.#framework.reset?.();
    properties.restore();
    for (const [event, listener] of newListeners(listeners)) process.off(event, listener);
    if (cwd() !== folder) chdir(folder);
    timeline.clearMarks();
    timeline.clearMeasures();
    timeline.clearResourceTimings();
    this.#before.entries = timeline.getEntries().length;
    this.#modules.forget({ packages: true });
    this.#needsRenewal = false;
  }

  #startWatching(hasWindow) {
    this.#leftovers = new Leftovers();
    reportCalls(Module.prototype, "require", (name) => this.noteLoad(name));
    reportCalls(process, "getBuiltinModule", (name) => this.noteLoad(name));
    for (const [holder, name] of this.#framework.hidingState ?? []) {
      reportCalls(holder, name, () => this.noteHiddenState());
    }
    for (const [key, value] of this.#hiddenGlobals) {
      // A window may bring its own, which goes with it.
      if (!hasWindow || read(globalThis, key) === value) reportReads(key, value, () => this.noteHiddenState());
    }
  }

  #take(hasWindow) {
    const properties = new Properties(isUnwatched);
    const keys = ownKeys(globalThis).filter((key) => !isUnwatched(key));
    const globals = keys.map((key) => read(globalThis, key));
    const { env, argv, execArgv, versions, stdin, stdout, stderr } = process;
    properties.watch([globalThis, process], { settable: true });
    properties.watch([env, argv, execArgv, versions, stdin, stdout, stderr]);
    properties.watch([Module, Module._extensions, ...globals, ...this.#framework.objects]);
    for (const url of this.#loadedOfNode) watchModuleOfNode(properties, url);
    return { properties, listeners: allListeners(), folder: cwd(), entries: timeline.getEntries().length, hasWindow };
  }
}

/** Watches a module of Node. Of one that may hide state, it also watches the objects and classes. */
function watchModuleOfNode(properties, url) {
  const exported = require(url);
  if (TRANSPARENT_MODULES.includes(url)) return properties.watch([exported]);
  if (exported === Module) return;
  properties.watch([exported], { settable: true });
  const isSettable = (key) => Reflect.getOwnPropertyDescriptor(exported, key).set;
  properties.watch(Object.keys(exported).map((key) => (isSettable(key) ? read : dataOf)(exported, key)));
}

/** Gives the listeners of the process, but for those through which a framework talks to its worker. */
function allListeners() {
  const events = process.eventNames().filter((event) => event !== "message");
  return events.flatMap((event) => process.rawListeners(event).map((listener) => [event, listener]));
}

function newListeners(before) {
  return allListeners().filter(([event, listener]) => !before.some((old) => old[0] === event && old[1] === listener));
}

function reportReads(key, value, report) {
  let current = value;
  const get = () => {
    report();
    return current;
  };
  const set = (other) => {
    report();
    current = other;
  };
  defineProperty(globalThis, key, { get, set, configurable: true });
}

function reportCalls(holder, name, report) {
  const original = holder[name];
  if (!original) return;
  holder[name] = function (...args) {
    report(args[0]);
    return original.apply(this, args);
  };
}
