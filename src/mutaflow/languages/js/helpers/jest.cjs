// The driver for Jest 29 and 30.
// Jest stays up, and loads the code afresh in a new context for each test file.
const { createRequire } = require("node:module");
const { stripVTControlCharacters } = require("node:util");

/** The options that make Jest run its tests once, in this process, whatever the project says. */
const OVERRIDES = {
  runInBand: true,
  maxWorkers: undefined,
  watch: false,
  watchAll: false,
  watchman: false,
  bail: 0, // Jest bails by ending the process
  passWithNoTests: true, // and it would end it too if it found no test
  onlyChanged: false,
  changedSince: undefined,
  shard: undefined,
  coverage: false,
  collectCoverage: false,
  json: false,
  outputFile: undefined,
  notify: false,
  silent: true,
  reporters: [__filename],
};
/** The size at which the process is replaced. Jest keeps every context, so it only grows. */
const MOST_BYTES = 1 << 30;

/** The running test file. Jest's own state does not know it until its set-up files have loaded. */
let runningFile;

/** This module is also Jest's reporter, which prints nothing. */
module.exports = class {
  onTestFileStart({ path }) {
    runningFile = path;
    require("./recorder.cjs").leaveContext();
  }

  onTestFileResult() {
    runningFile = undefined;
    require("./recorder.cjs").leaveContext();
  }
};

/** The packages whose reads are Jest's own. A mock only passes a test's call on. */
module.exports.packages = {
  own: /^(jest(?!-mock$)(-.*)?|@jest\/.*|(babel|ts)-jest)$/,
  loader: "jest-runtime",
  scanner: "jest-haste-map",
};

/** Gives the file and the name of the test that is running in this context. */
module.exports.currentTest = (global) => {
  const state = global[Symbol.for("$$jest-matchers-object")]?.state;
  const file = state?.testPath ?? (global === globalThis ? undefined : runningFile);
  return file && [file, state?.currentTestName ?? null];
};

module.exports.open = async ({ entry, args, cache }) => {
  const cli = createRequire(entry).resolve("jest-cli");
  const requireFromCli = createRequire(cli);
  // Jest 29 does not export buildArgv.
  const buildArgv = require(cli).buildArgv ?? requireFromCli("./run.js").buildArgv;
  const { runCLI } = requireFromCli("@jest/core");
  const ownOptions = await buildArgv(args);
  const resources = process.getActiveResourcesInfo().length;

  return async ({ files, coverage, name_pattern }) => {
    const options = {
      ...ownOptions,
      ...OVERRIDES,
      ...(files && onlyFiles(files)),
      ...(name_pattern && { testNamePattern: name_pattern }),
      cacheDirectory: cache,
      testLocationInResults: coverage,
    };
    const { results } = await runCLI(options, ownOptions.projects ?? [process.cwd()]);
    await new Promise((resolve) => setImmediate(resolve));
    const isDirty = process.getActiveResourcesInfo().length > resources;
    const report = reportOf(results);
    // A global set-up or an environment may have loaded source code, which Node never reloads.
    const reloads = !require("./switch.cjs").wasUsed();
    return {
      ...report,
      stays_up: reloads && !isDirty && process.memoryUsage.rss() < MOST_BYTES,
      reloads,
      dirty_files: isDirty ? report.files : [],
    };
  };
};

function onlyFiles(files) {
  return {
    _: files,
    runTestsByPath: true,
    testPathPattern: undefined,
    testPathPatterns: undefined,
  };
}

function reportOf({ testResults: files, success }) {
  const loadErrors = files
    .filter(({ testExecError }) => testExecError)
    .map((file) => `${file.testFilePath}: ${withoutStack(file.failureMessage ?? "")}`);
  return {
    tests: files.flatMap(testsOf),
    files: files.map(({ testFilePath }) => testFilePath),
    failure: loadErrors.join("\n") || (success ? "" : "Jest reported a failure"),
  };
}

/** Gives the tests of one file that ran. */
function testsOf({ testFilePath, testResults }) {
  return testResults
    .filter(({ status }) => status === "passed" || status === "failed")
    .map(({ fullName, location, duration, status, failureMessages }) => ({
      file: testFilePath,
      name: fullName,
      line: location?.line,
      seconds: (duration ?? 0) / 1000,
      failure: status === "failed" ? withoutStack(failureMessages.join("\n")) : null,
      stack: stripVTControlCharacters(failureMessages[0] ?? ""),
    }));
}

function withoutStack(message) {
  const plain = stripVTControlCharacters(message);
  return plain.replace(/^\s+at .*\n?/gm, "").trim();
}
