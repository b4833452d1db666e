// Tells whether a test file left anything in its thread that the next one could see.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const WATCHED = ["assert", "assert/strict", "buffer", "crypto", "fs", "fs/promises", "os", "path", "process", "url", "util"];
/** Packages are loaded by Node, which never loads them afresh. Only these hold no state, or have it watched. */
const HARMLESS = new RegExp(`^(node:)?(${WATCHED.join("|")})$|/vitest/dist/|/@vitest/`);
const VITESTS_OWN = /^(__vitest_|VITEST_(WORKER|POOL)_ID$)/;

const { ownKeys, getOwnPropertyDescriptor } = Reflect;
const { is } = Object;
const activeResources = process.getActiveResourcesInfo.bind(process);

export function threadState() {
  // Node makes many globals on first use, which would look like a change.
  const reached = (holder) => ownKeys(holder).filter(isWatched).map((key) => holder[key]);
  const globals = [globalThis, ...reached(globalThis), ...WATCHED.map(require), process.env, process._events];
  const objects = [...new Set(globals.flatMap((each) => [each, each?.prototype]))].filter((each) => each === Object(each));
  const describe = () => [...objects.flatMap(properties), ownKeys(require.cache).length, ...timersAndSockets()];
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

function isWatched(key) {
  return typeof key !== "string" || !(VITESTS_OWN.test(key) || key.endsWith("Storage"));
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
  return activeResources().filter((kind) => kind !== "MessagePort");
}
