// The driver for Jest 29 and 30. Jest stays up, and loads the code afresh in a new context for each test file.
const { createRequire } = require("node:module");
const { stripVTControlCharacters } = require("node:util");

const FOR_A_RUN = {
  runInBand: true,
  maxWorkers: undefined,
  watch: false,
  watchAll: false,
  watchman: false,
  bail: 0, // Jest bails by ending the process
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
/** Jest keeps every context that it has made, so its process only grows. */
const MOST_BYTES = 1 << 30;

/** This is a reporter that says nothing, too. */
module.exports = class {};

module.exports.currentTest = (global) => {
  const state = global[Symbol.for("$$jest-matchers-object")]?.state;
  const file = state?.testPath ?? (running && global !== globalThis ? running : undefined);
  return file && [file, state?.currentTestName ?? null];
};

/** The test file whose set-up files are loading. Jest's own state does not know it until they have. */
let running;

module.exports.prototype.onTestFileStart = ({ path }) => {
  running = path;
};

module.exports.open = async ({ entry, args, cache }) => {
  const cli = createRequire(entry).resolve("jest-cli");
  const buildArgv = require(cli).buildArgv ?? createRequire(cli)("./run.js").buildArgv; // Jest 29 does not export it
  const { runCLI } = createRequire(cli)("@jest/core");
  const asked = await buildArgv(args);
  const resources = process.getActiveResourcesInfo().length;

  return async ({ files, coverage }) => {
    const chosen = files && { _: files, runTestsByPath: true, testPathPattern: undefined, testPathPatterns: undefined };
    const argv = { ...asked, ...FOR_A_RUN, ...chosen, cacheDirectory: cache, testLocationInResults: coverage };
    // With no test, Jest would end the process.
    const { results } = await runCLI({ ...argv, passWithNoTests: true }, asked.projects ?? [process.cwd()]);
    await new Promise((resolve) => setImmediate(resolve));
    const isDirty = process.getActiveResourcesInfo().length > resources;
    const answer = answerOf(results);
    // A global set-up or a custom environment may have loaded source code, which Node never loads afresh.
    const reloads = !require("./switch.cjs").wasUsed();
    const staysUp = reloads && !isDirty && process.memoryUsage.rss() < MOST_BYTES;
    return { ...answer, stays_up: staysUp, reloads, dirty_files: isDirty ? answer.files : [] };
  };
};

function answerOf({ testResults, success }) {
  const tests = testResults.flatMap(({ testFilePath, testResults: cases }) =>
    cases
      .filter(({ status }) => status === "passed" || status === "failed")
      .map(({ fullName, location, duration, status, failureMessages }) => ({
        file: testFilePath,
        name: fullName,
        line: location?.line,
        seconds: (duration ?? 0) / 1000,
        failure: status === "failed" ? withoutStack(failureMessages.join("\n")) : null,
      })),
  );
  const broken = testResults.filter(({ testExecError }) => testExecError);
  const failure = broken.map((file) => `${file.testFilePath}: ${withoutStack(file.failureMessage ?? "")}`).join("\n");
  const files = testResults.map(({ testFilePath }) => testFilePath);
  return { tests, files, failure: failure || (success ? "" : "Jest reported a failure") };
}

function withoutStack(message) {
  return stripVTControlCharacters(message).replace(/^\s+at .*\n?/gm, "").trim();
}
