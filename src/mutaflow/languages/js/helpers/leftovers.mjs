// Ends what tests have left running, as the end of their process would: timers, threads and sockets.
import timers from "node:timers";

// Tests may mock these, so they are taken now.
const { clearImmediate, clearTimeout, setImmediate, setTimeout } = globalThis;
const activeResources = process.getActiveResourcesInfo.bind(process);
const activeHandles = process._getActiveHandles.bind(process);

/** The kinds of active resource through which a worker prints, and talks to its framework. */
const CHANNELS = ["MessagePort", "PipeWrap", "WriteWrap", "SimpleWriteWrap"];
const MOST_TURNS = 20;

export class Leftovers {
  /** Node's list of active resources leaves out the timers on which `unref` was called. */
  #timers = [];
  #threads = new Set();
  #handles;
  #resources;

  /** Make it once the framework has taken the functions for its own timers. */
  constructor() {
    const apply = (original, self, args) => {
      const timer = Reflect.apply(original, self, args);
      if (this.#timers.push(timer) % 4096 === 0) this.#timers = this.#timers.filter(isPending);
      return timer;
    };
    for (const name of ["setTimeout", "setInterval", "setImmediate"]) {
      const isSame = globalThis[name] === timers[name];
      timers[name] = new Proxy(timers[name], { apply });
      globalThis[name] = isSame ? timers[name] : new Proxy(globalThis[name], { apply });
    }
    process.on("worker", (thread) => {
      this.#threads.add(thread);
      thread.once("exit", () => this.#threads.delete(thread));
    });
  }

  /** Notes what is running before the tests do. */
  begin() {
    this.#timers = [];
    this.#handles = new Set([...activeHandles(), process.stdin, process.stdout, process.stderr]);
    this.#resources = resources();
  }

  /** Gives "none" if nothing was left, "ended" if all of it has ended now, and otherwise "running". */
  async end() {
    const handles = () => activeHandles().filter((handle) => !this.#handles.has(handle));
    const isQuiet = () => !this.#timers.some(isPending) && !this.#threads.size && !handles().length;
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      if (isQuiet() && isWithin(resources(), this.#resources)) return turn ? "ended" : "none";
      for (const timer of this.#timers.splice(0)) ("_onImmediate" in timer ? clearImmediate : clearTimeout)(timer);
      const threads = [...this.#threads].map((thread) => silenced(thread, ["message", "error"]).terminate());
      for (const handle of handles()) close(handle);
      await Promise.all(threads);
      this.#threads.clear();
      await new Promise((resolve) => (turn < 2 ? setImmediate(resolve) : setTimeout(resolve, turn)));
    }
    return "running";
  }
}

const isPending = (timer) => timer._destroyed === false;
const resources = () => activeResources().filter((kind) => !CHANNELS.includes(kind));

function isWithin(kinds, allowed) {
  const count = (list, kind) => list.filter((each) => each === kind).length;
  return kinds.every((kind) => count(kinds, kind) <= count(allowed, kind));
}

/** Keeps the tests' code from hearing of the end, which it would not in a process that exits. */
function silenced(emitter, events) {
  for (const event of ["exit", "close", ...events]) emitter.removeAllListeners?.(event);
  emitter.on?.("error", () => {});
  return emitter;
}

/** Closes a child process, a socket, a server or a watcher. */
function close(handle) {
  silenced(handle, ["end", "error"]);
  if (handle.kill) handle.kill("SIGKILL");
  else if (handle.destroy) handle.destroy();
  else handle.close?.();
}
