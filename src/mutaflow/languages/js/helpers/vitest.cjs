// The driver for Vitest 2 to 5.
// Vitest stays up, and gives each test file a new worker of the project's own pool.
const { existsSync, statSync } = require("node:fs");
const { createRequire } = require("node:module");
const { basename, isAbsolute, resolve, sep } = require("node:path");
const { pathToFileURL } = require("node:url");
const recorder = require("./recorder.cjs");

/** The options that make Vitest run its tests once, in one worker, whatever the project says. */
const OVERRIDES = {
  run: true,
  watch: false,
  ui: false,
  api: false,
  cache: false, // it would order the files by their last results
  changed: false,
  related: undefined,
  shard: undefined,
  outputFile: undefined,
  coverage: { enabled: false },
  typecheck: { enabled: false },
  reporters: [{}],
  minWorkers: 1,
  maxWorkers: 1,
};
/** The versions that get warm workers. Vitest calls its interface for pools experimental. */
const WARM_VERSIONS = /^[345]\./;

/** The packages whose reads are Vitest's own. A spy only passes a test's call on. */
exports.packages = { own: /^(vite|vite-node|vitest|@vitest\/(?!spy).*)$/ };

const fullNames = new WeakMap();

/** Gives the file and the name of the test that is running in this context. */
exports.currentTest = (global) => {
  const worker = global.__vitest_worker__;
  if (!worker?.filepath) return undefined;
  return [worker.filepath, worker.current?.type === "test" ? fullName(worker.current) : null];
};

function fullName(task) {
  if (!fullNames.has(task)) {
    const isInSuite = task.suite && !task.suite.filepath;
    fullNames.set(task, isInSuite ? `${fullName(task.suite)} ${task.name}` : task.name);
  }
  return fullNames.get(task);
}

exports.open = async ({ entry, args, watched }) => {
  const urlOf = (name) => pathToFileURL(createRequire(entry).resolve(name)).href;
  const api = await import(urlOf("vitest/node"));
  const { filter, options } = api.parseCLI(["vitest", ...args]);
  const vitest = await start(api, options);
  // Vitest 2 has other names for these two methods.
  const findFiles = (vitest.getRelevantTestSpecifications ?? vitest.globTestFiles).bind(vitest);
  const runFiles = (vitest.runTestSpecifications ?? vitest.runFiles).bind(vitest);
  const specifications = await findFiles(filter);

  const { projects } = vitest;
  const sharesMemory = projects.some(({ config }) => filesShareWorkers(config));
  const hasGlobalSetup = [vitest, ...projects].some(({ config }) => namesGlobalSetup(config));
  // Shared memory and a global set-up both have to start anew for the next mutant.
  const canStayUp = !sharesMemory && !hasGlobalSetup;
  const mayRunWarm = canStayUp && WARM_VERSIONS.test(api.version);
  const pool = mayRunWarm ? await warmPool(api, vitest, urlOf) : undefined;
  const ranWrittenModule = watchModules(projects, watched);

  const configs = [vitest, ...projects].map(({ config }) => config);
  const ownPatterns = configs.map(({ testNamePattern }) => testNamePattern);

  return async (request) => {
    const { files, warm, name_pattern } = request;
    const began = Date.now();
    prepareRun(vitest, request);
    for (const file of request.edited_files ?? []) forget(vitest, file.replaceAll(sep, "/"));
    for (const [index, config] of configs.entries()) {
      config.testNamePattern = name_pattern ? new RegExp(name_pattern) : ownPatterns[index];
    }
    const isWanted = ({ moduleId }) => !files || files.includes(resolve(moduleId));
    let chosen = specifications.filter(isWanted);
    pool?.begin(request);
    if (warm && pool) chosen = chosen.map((specification) => pool.adopt(specification));
    if (chosen.length > 0) await runFiles(chosen, !files);
    const report = reportOf(vitest);
    for (const specification of chosen) recordServedFiles(specification);
    // Source code that ran in this process, as for the config, is never loaded afresh.
    const staysUp = canStayUp && !require("./switch.cjs").wasUsed() && !ranWrittenModule(began);
    const workers = await pool?.settle();
    if (hasGlobalSetup) await tearDown(vitest, report);
    return {
      ...report,
      stays_up: staysUp,
      starts_new_workers: true,
      shares_memory: sharesMemory,
      reloads: Boolean(pool) && staysUp,
      checks_state: true,
      ...workers,
      own_temp: tempFolderNames(vitest, projects),
    };
  };
};

async function warmPool(api, vitest, urlOf) {
  if (api.version.startsWith("3.")) {
    const { Tinypool } = await import(urlOf("tinypool"));
    return new (await import("./warm-pool-3.mjs")).WarmPool(vitest, Tinypool);
  }
  return api.ForksPoolWorker && new (await import("./warm-pool.mjs")).WarmPool(api, urlOf("vitest/worker"));
}

/** Starts Vitest as its own command would, and runs no test yet. */
async function start(api, { exclude, ...options }) {
  process.env.TEST = "true";
  process.env.VITEST = "true";
  process.env.NODE_ENV ??= "test";
  if (exclude) options.cliExclude = [exclude].flat();
  const vitest = await api.createVitest("test", { ...options, ...OVERRIDES });
  await vitest.report("onInit", vitest);
  return vitest;
}

/** Applies a request's settings, and forgets the results of the last run. */
function prepareRun(vitest, { bail, coverage, backwards }) {
  if (backwards) reverseFiles(vitest.config.sequence);
  for (const { config } of [vitest, ...vitest.projects]) {
    config.bail = bail ? 1 : 0;
    config.includeTaskLocation = coverage;
  }
  vitest.state.filesMap.clear();
  vitest.state.idMap.clear();
  process.exitCode = undefined;
}

/** Has Vite transform an edited file anew. */
function forget(vitest, file) {
  for (const graph of vitest.projects.flatMap(graphsOf)) graph.onFileChange(file);
  vitest.invalidateFile?.(file); // this also reaches the cache that Vitest 4 may keep on disk
}

/** Reverses the order of the files. They share memory, so Vitest ends after this one run. */
function reverseFiles(sequence) {
  sequence.sequencer = class extends sequence.sequencer {
    async sort(files) {
      return (await super.sort(files)).reverse();
    }
  };
}

function filesShareWorkers(config) {
  const poolOptions = config.poolOptions?.[config.pool] ?? {};
  const { isolate = config.isolate, singleFork, singleThread } = poolOptions;
  const isKnownPool = ["forks", "threads"].includes(config.pool);
  return isolate === false || Boolean(singleFork || singleThread) || !isKnownPool;
}

function namesGlobalSetup(config) {
  return [config.globalSetup ?? []].flat().length > 0;
}

function tempFolderNames(vitest, projects) {
  const folders = [vitest._tmpDir, ...projects.map(({ tmpDir }) => tmpDir)];
  return folders.filter(Boolean).map((folder) => basename(folder));
}

/**
 * Gives a function that says whether the last run loaded a module that a test had written.
 * Vite keeps each module that it has transformed, and would serve that one to later runs too.
 */
function watchModules(projects, folders) {
  const seen = new Set();
  // A module that Vite or a plug-in makes up has no absolute path.
  const isOwn = (file) => isAbsolute(file) && !file.includes("/node_modules/");
  const isWatched = (file) => isOwn(file) && folders.some((folder) => resolve(file).startsWith(folder));
  const wasWritten = (file, began) => !existsSync(file) || statSync(file).mtimeMs >= began;
  return (began) => {
    const newFiles = projects.flatMap(transformedFiles).filter((file) => !seen.has(file));
    for (const file of newFiles) seen.add(file);
    return newFiles.some((file) => isWatched(file) && wasWritten(file, began));
  };
}

function transformedFiles(project) {
  return graphsOf(project).flatMap(({ fileToModulesMap }) => [...fileToModulesMap.keys()]);
}

function graphsOf(project) {
  const vite = project.vite ?? project.server;
  return Object.values(vite.environments ?? { vite }).map(({ moduleGraph }) => moduleGraph);
}

/** Records the modules of a test file that no probe shows, such as JSON, styles and raw text. */
function recordServedFiles({ project: given, moduleId }) {
  const project = given.workspaceProject ?? given; // as Vitest 2 has it
  const roots = [moduleId, ...(project.config.setupFiles ?? [])];
  const inGraph = (graph) => roots.flatMap((file) => [...(graph.getModulesByFile(file) ?? [])]);
  const modules = new Set(graphsOf(project).flatMap(inGraph));
  for (const { id, file, importedModules, transformResult, ssrTransformResult } of modules) {
    for (const imported of importedModules) modules.add(imported);
    const code = (transformResult ?? ssrTransformResult)?.code;
    const asText = /[?&]raw\b/.test(id ?? "");
    // A module with no id is one that a style sheet includes.
    const isServed = code === undefined ? !id : asText || !code.includes("__mutaflow__");
    if (file && isServed) recorder.served(resolve(file), moduleId, { asText });
  }
}

async function tearDown(vitest, report) {
  process.exitCode = undefined;
  await vitest.close();
  if (process.exitCode) report.failure ||= "the global tear-down failed";
}

function reportOf(vitest) {
  const tests = [];
  const failures = [];
  const visit = (task, file) => {
    const { result } = task;
    const failure = result?.state === "fail" ? messagesOf(result.errors) : null;
    if (task.tasks) {
      if (failure) failures.push(`${file}: ${failure}`);
      for (const inner of task.tasks) visit(inner, file);
    } else if (["pass", "fail"].includes(result?.state)) {
      const seconds = (result.duration ?? 0) / 1000;
      const stack = String(result.errors?.[0]?.stack ?? "");
      tests.push({ file, name: fullName(task), line: task.location?.line, seconds, failure, stack });
    }
  };
  const files = vitest.state.getFiles();
  for (const file of files) visit(file, resolve(file.filepath));
  if (process.exitCode) {
    for (const error of vitest.state.getUnhandledErrors()) {
      failures.push(`${error?.type ?? "Unhandled error"}: ${messagesOf([error])}`);
    }
  }
  return {
    tests,
    files: files.map(({ filepath }) => resolve(filepath)),
    failure: failures.join("\n") || (process.exitCode ? "Vitest reported a failure" : ""),
  };
}

function messagesOf(errors) {
  return (errors ?? []).map((error) => error?.message || error?.name || String(error)).join("\n");
}
