// The driver for Vitest 2 to 5. Vitest stays up, and gives each test file a new worker of the project's own pool.
const { existsSync, statSync } = require("node:fs");
const { createRequire } = require("node:module");
const { basename, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");

const FOR_A_RUN = {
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
/** Vitest calls its interface for pools experimental, so only a version that we have tested gets warm workers. */
const WARM_VERSION = "4.1.";

const names = new WeakMap();

exports.currentTest = (global) => {
  const worker = global.__vitest_worker__;
  return worker?.filepath && [worker.filepath, worker.current?.type === "test" ? nameOf(worker.current) : null];
};

function nameOf(task) {
  if (!names.has(task)) names.set(task, task.suite && !task.suite.filepath ? `${nameOf(task.suite)} ${task.name}` : task.name);
  return names.get(task);
}

exports.open = async ({ entry, args, watched }) => {
  const began = Date.now();
  const fromVitest = (name) => pathToFileURL(createRequire(entry).resolve(name)).href;
  const api = await import(fromVitest("vitest/node"));
  const { filter, options } = api.parseCLI(["vitest", ...args]);
  // Vitest's own command does the same before it starts.
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { exclude, ...rest } = options;
  const vitest = await api.createVitest("test", { ...rest, ...(exclude && { cliExclude: [exclude].flat() }), ...FOR_A_RUN });
  await vitest.report("onInit", vitest);
  // Vitest 2 has other names for these two methods.
  const specifications = await (vitest.getRelevantTestSpecifications ?? vitest.globTestFiles).call(vitest, filter);
  const runFiles = (vitest.runTestSpecifications ?? vitest.runFiles).bind(vitest);
  const { projects } = vitest;
  const sharesMemory = projects.some(({ config }) => filesShareWorkers(config));
  const hasGlobalSetup = [vitest, ...projects].some(({ config }) => [config.globalSetup ?? []].flat().length > 0);
  const canWarm = api.version?.startsWith(WARM_VERSION) && !sharesMemory && !hasGlobalSetup;
  const pool = canWarm && new (await import("./warm-pool.mjs")).WarmPool(api, fromVitest("vitest/worker"));
  const ranWrittenModule = watchModules(projects, watched, began);

  return async ({ files, warm, bail, coverage, backwards }) => {
    if (backwards) reverse(vitest.config.sequence);
    const chosen = specifications.filter(({ moduleId }) => !files || files.includes(resolve(moduleId)));
    for (const { config } of [vitest, ...projects]) Object.assign(config, { bail: bail ? 1 : 0, includeTaskLocation: coverage });
    vitest.state.filesMap.clear();
    vitest.state.idMap.clear();
    process.exitCode = undefined;
    const adopted = warm && pool ? chosen.map((specification) => pool.adopt(specification)) : chosen;
    if (adopted.length > 0) await runFiles(adopted, !files);
    const answer = answerOf(vitest);
    // A global set-up, or source code that the config imports, has to run again for the next mutant.
    const staysUp = !sharesMemory && !hasGlobalSetup && !require("./switch.cjs").wasUsed() && !ranWrittenModule();
    const dirtyFiles = pool ? await pool.settle() : [];
    if (hasGlobalSetup) await tearDown(vitest, answer);
    return {
      ...answer,
      stays_up: staysUp,
      starts_new_workers: true,
      shares_memory: sharesMemory,
      reloads: Boolean(pool) && staysUp,
      checks_state: true,
      dirty_files: dirtyFiles,
      own_temp: [vitest._tmpDir, ...projects.map(({ tmpDir }) => tmpDir)].filter(Boolean).map((path) => basename(path)),
    };
  };
};

/** Files that share memory keep Vitest from staying up, so this lasts for one run. */
function reverse(sequence) {
  sequence.sequencer = class extends sequence.sequencer {
    async sort(files) {
      return (await super.sort(files)).reverse();
    }
  };
}

function filesShareWorkers(config) {
  const { isolate = config.isolate, singleFork, singleThread } = config.poolOptions?.[config.pool] ?? {};
  return isolate === false || Boolean(singleFork || singleThread) || !["forks", "threads"].includes(config.pool);
}

/** Vite keeps each module that it has transformed, and would serve one that a test wrote to later runs too. */
function watchModules(projects, folders, began) {
  const seen = new Set();
  const wasWritten = (file) => !existsSync(file) || statSync(file).mtimeMs >= began;
  const filesOf = (project) => {
    const vite = project.vite ?? project.server;
    return Object.values(vite.environments ?? { vite }).flatMap(({ moduleGraph }) => [...moduleGraph.fileToModulesMap.keys()]);
  };
  return () =>
    projects
      .flatMap(filesOf)
      .filter((file) => !seen.has(file) && seen.add(file) && !file.includes("/node_modules/"))
      .some((file) => folders.some((folder) => resolve(file).startsWith(folder)) && wasWritten(file));
}

async function tearDown(vitest, answer) {
  process.exitCode = undefined;
  await vitest.close();
  if (process.exitCode) answer.failure ||= "the global tear-down failed";
}

function answerOf(vitest) {
  const tests = [];
  const failures = [];
  const words = (errors) => (errors ?? []).map((error) => error?.message || error?.name || String(error)).join("\n");
  const visit = (task, file) => {
    const failure = task.result?.state === "fail" ? words(task.result.errors) : null;
    if (task.tasks) {
      if (failure) failures.push(`${file}: ${failure}`);
      for (const inner of task.tasks) visit(inner, file);
    } else if (["pass", "fail"].includes(task.result?.state)) {
      tests.push({ file, name: nameOf(task), line: task.location?.line, seconds: (task.result.duration ?? 0) / 1000, failure });
    }
  };
  const files = vitest.state.getFiles();
  for (const file of files) visit(file, resolve(file.filepath));
  if (process.exitCode) {
    failures.push(...vitest.state.getUnhandledErrors().map((error) => `${error?.type ?? "Unhandled error"}: ${words([error])}`));
  }
  const failure = failures.join("\n") || (process.exitCode ? "Vitest reported a failure" : "");
  return { tests, failure, files: files.map(({ filepath }) => resolve(filepath)) };
}
