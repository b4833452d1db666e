// The driver for Mocha. Mocha's own command runs once for each run, with this file as its reporter.
// warm-mocha.cjs builds on it.

const { sep } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const FOLDER = process.cwd();
const MOCHAS_ENTRY = /[\\/](mocha[\\/](bin|lib)[\\/].*|warm-mocha\.cjs)$/;
/** Code that runs while the files load belongs to all of them. In a test's child, it has no known place. */
const OUTSIDE_FILES = isMainThread && MOCHAS_ENTRY.test(process.argv[1]) ? ["", null] : undefined;
/** The file and the name of the running test. */
let current = OUTSIDE_FILES;

module.exports = class {
  constructor(runner) {
    const request = require("./switch.cjs").request();
    const report = { tests: [], failure: "", files: [], shares_memory: true, reloads: true };
    this.report = report;
    const record = (test, failure, stack = "") => {
      const seconds = (test.duration ?? 0) / 1000;
      report.tests.push({ file: test.file, name: test.fullTitle(), seconds, failure, stack });
    };

    // With `--delay`, the suites do not exist before this event.
    runner.on("start", () => {
      if (request.files) keepOnly(runner.suite, new Set(request.files));
      if (request.name_pattern) keepMatching(runner.suite, new RegExp(request.name_pattern));
      if (request.backwards) runner.suite.suites.reverse();
      const files = new Set();
      runner.suite.eachTest(({ file }) => files.add(file));
      report.files = [...files];
    });
    runner.on("pass", (test) => record(test, null));
    runner.on("fail", (runnable, error) => {
      const message = String(error?.message || error);
      if (runnable.type === "test") record(runnable, message, withWholePaths(String(error?.stack ?? "")));
      else report.failure ||= `${runnable.fullTitle()}: ${message}`;
    });
    followCurrentTest(runner);
    this.whenFinished(runner, request);
  }

  whenFinished(_, request) {
    process.on("exit", () => require("./serve.cjs").writeReport(request, this.report));
  }
};

module.exports.packages = { own: /^mocha$/ };
module.exports.currentTest = () => current;

/** Mocha takes its folder off the paths in a stack trace. */
function withWholePaths(stack) {
  return stack.replace(/\((?![a-z]+:|[\\/])([^()]+:\d+:\d+\))$/gim, (_, place) => `(${FOLDER}${sep}${place}`);
}

function followCurrentTest(runner) {
  const outsideTests = ({ file }) => (file ? [file, null] : OUTSIDE_FILES);
  runner.on("suite", (suite) => {
    current = outsideTests(suite);
  });
  runner.on("test", (test) => {
    current = [test.file, test.fullTitle()];
  });
  runner.on("hook", (hook) => {
    if (/^"(before|after) all"/.test(hook.title)) current = outsideTests(hook.parent);
  });
  runner.on("end", () => {
    current = OUTSIDE_FILES;
  });
}

/** Mocha runs no hook of a suite that has no test left. */
function keepMatching(suite, pattern) {
  suite.tests = suite.tests.filter((test) => pattern.test(test.fullTitle()));
  for (const inner of suite.suites) keepMatching(inner, pattern);
}

function keepOnly(root, files) {
  root.suites = root.suites.filter(({ file }) => files.has(file));
  root.tests = root.tests.filter(({ file }) => files.has(file));
}
