// Watches what a Stryker config reads while it runs, so that its options are kept until that changes.
import fs from "node:fs";
import modules from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const READING = ["readFile", "open", "createReadStream"];

/** Starts to watch. The function that it gives returns the reads so far, or null if some were unseen. */
export function watchReads() {
  const files = new Set();
  const variables = new Set();
  let isAllSeen = Boolean(modules.registerHooks); // an older Node loads modules out of sight

  const notice = (place) => {
    const path = String(place);
    files.add(path.startsWith("file:") ? fileURLToPath(path) : resolve(path));
  };
  const noticing = (original, self, args) => {
    notice(args[0]);
    return Reflect.apply(original, self, args);
  };
  for (const name of READING) {
    for (const [holder, key] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) {
      if (holder[key]) holder[key] = new Proxy(holder[key], { apply: noticing });
    }
  }
  modules.syncBuiltinESMExports();
  modules.registerHooks?.({
    resolve(specifier, context, next) {
      const resolved = next(specifier, context);
      notice(resolved.url);
      return resolved;
    },
  });

  const noticingName = (ask) => (target, name) => {
    if (typeof name === "string") variables.add(name);
    return ask(target, name);
  };
  process.env = new Proxy(process.env, {
    get: noticingName(Reflect.get),
    has: noticingName(Reflect.has),
    set: (target, name, value) => Reflect.set(target, name, value),
    // All variables are copied for a child process, which may read anything.
    ownKeys(target) {
      isAllSeen = false;
      return Reflect.ownKeys(target);
    },
  });
  return () => (isAllSeen ? { files: [...files], variables: [...variables] } : null);
}
