// Tells whether a test file left anything in its worker that the next one could see.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const WATCHED = ["assert", "assert/strict", "buffer", "crypto", "fs", "fs/promises", "os", "path", "process", "url", "util"];
/** Packages are loaded by Node, which never loads them afresh. Only these hold no state, or have it watched. */
const HARMLESS = new RegExp(`^(node:)?(${WATCHED.join("|")})$|/vitest/dist/|/@vitest/`);
const VITESTS_OWN = /^(__vitest_|VITEST_(WORKER|POOL)_ID$)/;

const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const { is } = Object;
const activeResources = process.getActiveResourcesInfo.bind(process);
const currentFolder = process.cwd.bind(process);

export function workerState() {
  // Node makes many globals on first use, which would look like a change.
  const globals = ownKeys(globalThis).filter(isWatched).map(readGlobal);
  const { matchers, customEqualityTesters } = globalThis[Symbol.for("$$jest-matchers-object")] ?? {};
  const holders = [globalThis, ...globals, ...WATCHED.map(require), process.env, process._events, process.argv];
  const objects = [...new Set([...holders, matchers, customEqualityTesters].flatMap((each) => [each, each?.prototype]))];
  const watched = objects.filter((each) => each === Object(each));
  const describe = () => [...watched.flatMap(properties), ownKeys(require.cache).length, currentFolder(), ...timersAndSockets()];
  const before = describe();
  return {
    isUnchanged() {
      const now = describe();
      return now.length === before.length && now.every((value, index) => is(value, before[index]));
    },
    ownModulesOnly: (modules) =>
      [...modules.idToModuleMap.values()].every(({ meta }) => !meta?.externalize || HARMLESS.test(meta.externalize)),
  };
}

/** The switch is left out, as it is meant to change. */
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

function properties(holder) {
  const found = [];
  for (const key of ownKeys(holder)) {
    if ((holder === globalThis || holder === process.env) && !isWatched(key)) continue;
    const { value, get } = getOwnPropertyDescriptor(holder, key);
    found.push(key, get ?? value);
  }
  return found;
}

function timersAndSockets() {
  return activeResources().filter((kind) => !["MessagePort", "PipeWrap", "WriteWrap", "SimpleWriteWrap"].includes(kind));
}
