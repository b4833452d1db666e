// Makes Node load modules afresh in a process that stays up.
//
// CommonJS modules are dropped from Node's cache. An ES module cannot be dropped, so each
// generation of it gets another URL. What the test framework has loaded for itself stays.
import Module, { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { types } from "node:util";

const { cache } = createRequire(import.meta.url);
const IS_ABSOLUTE = /^(file:|[\\/]|\w:[\\/])/;
const IN_A_PACKAGE = /[\\/]node_modules[\\/]/;

export class Modules {
  /** Whether what loads now is loaded for the tests, and not for the framework. */
  #areForTests = false;
  #ofTheFramework = new Set(Object.keys(cache).map((file) => pathToFileURL(file).href));
  #staying = new Set();
  #generations = { own: 0, packages: 0 };

  /** `onLoad` gets the name or URL of each module that tests load. `isFrameworks` may claim a URL. */
  constructor(onLoad, isFrameworks) {
    Module.registerHooks?.({
      resolve: (specifier, context, next) => {
        const found = next(specifier, context);
        const { url } = found;
        const isFromTheFramework = this.#ofTheFramework.has(context.parentURL) && !IS_ABSOLUTE.test(specifier);
        const isItsOwnPart = isFromTheFramework && (specifier.startsWith(".") || this.#ofTheFramework.has(url));
        const isFile = url.startsWith("file:");
        if (isFile && (!this.#areForTests || isItsOwnPart || isFrameworks(url))) this.#ofTheFramework.add(url);
        else if (isFile && this.#generations.packages) this.#takeFromTheFramework(url);
        if (this.#areForTests && !isItsOwnPart) onLoad(url);
        const isRequired = [...(context.conditions ?? [])].includes("require");
        if (!isFile || isRequired || this.#ofTheFramework.has(url)) return found;
        return { ...found, url: this.#inThisGeneration(url) };
      },
    });
    // Node 24 remembers each `require` under the caller's folder. Where an import has only announced
    // that module, it then takes it for a cycle. So each generation is remembered under another name.
    const { _load } = Module;
    Module._load = (request, parent, ...rest) => {
      const path = parent?.path;
      if (!path || !this.#generations.own) return _load.call(Module, request, parent, ...rest);
      parent.path = `${path}\0${this.#generations.own}`;
      try {
        return _load.call(Module, request, parent, ...rest);
      } finally {
        parent.path = path;
      }
    };
  }

  /** Counts all that is loaded as the framework's, unless earlier tests' modules are among it. */
  beginTests({ areKept }) {
    if (!areKept) this.#staying = new Set(Object.keys(cache));
    this.#areForTests = true;
  }

  endTests() {
    this.#areForTests = false;
  }

  /** Whether each module of the tests can load afresh. Native code cannot, nor an ES module that was required. */
  get canAllReload() {
    const isStuck = (file) => file.endsWith(".node") || types.isModuleNamespaceObject(cache[file]?.exports);
    return Boolean(Module.registerHooks) && !this.#filesOfTests().some(isStuck);
  }

  /** Has the project's own modules load afresh, and if asked the packages too. */
  forget({ packages }) {
    this.#generations.own++;
    if (packages) this.#generations.packages++;
    for (const file of this.#filesOfTests()) {
      if (packages || !IN_A_PACKAGE.test(file)) delete cache[file];
    }
    for (const file of this.#staying) {
      const parent = cache[file];
      if (parent?.children?.length) parent.children = parent.children.filter(({ filename }) => cache[filename]);
    }
  }

  /** Gives the tests a copy of their own of a package that the framework uses too, since they may have changed that. */
  #takeFromTheFramework(url) {
    const file = fileURLToPath(url);
    const wasTheFrameworks = this.#ofTheFramework.delete(url);
    if (this.#staying.delete(file) || wasTheFrameworks) delete cache[file];
  }

  #filesOfTests() {
    const files = Object.keys(cache).filter((file) => !this.#staying.has(file));
    return files.filter((file) => !this.#ofTheFramework.has(pathToFileURL(file).href));
  }

  #inThisGeneration(url) {
    const generation = this.#generations[IN_A_PACKAGE.test(url) ? "packages" : "own"];
    const changed = new URL(url);
    if (!generation || changed.searchParams.has("mutaflow")) return url;
    changed.search += `${changed.search ? "&" : ""}mutaflow=${generation}`;
    return changed.href;
  }
}
