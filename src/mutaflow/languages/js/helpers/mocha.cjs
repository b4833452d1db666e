// The driver for Mocha. Mocha's own command runs once for each run, with this file as its reporter.
let current;

/** Code that runs while the files load belongs to no file, since all of them share it. */
module.exports = class {
  constructor(runner) {
    const order = require("./switch.cjs").order();
    const answer = { tests: [], failure: "", files: [], shares_memory: true };
    const record = (test, failure) =>
      answer.tests.push({ file: test.file, name: test.fullTitle(), seconds: (test.duration ?? 0) / 1000, failure });

    // With `--delay`, the suites do not exist before this.
    runner.on("start", () => {
      if (order.files) keepOnly(runner.suite, new Set(order.files));
      if (order.backwards) runner.suite.suites.reverse();
      runner.suite.eachTest(({ file }) => answer.files.includes(file) || answer.files.push(file));
    });
    runner.on("suite", (suite) => (current = suite.file && [suite.file, null]));
    runner.on("test", (test) => (current = [test.file, test.fullTitle()]));
    runner.on("hook", (hook) => {
      if (/^"(before|after) all"/.test(hook.title)) current = hook.parent.file && [hook.parent.file, null];
    });
    runner.on("end", () => (current = undefined));
    runner.on("pass", (test) => record(test, null));
    runner.on("fail", (runnable, error) => {
      const words = String(error?.message || error);
      if (runnable.type === "test") record(runnable, words);
      else answer.failure ||= `${runnable.fullTitle()}: ${words}`;
    });
    process.on("exit", () => require("./serve.cjs").answer(order, answer));
  }
};

module.exports.currentTest = () => current;

function keepOnly(root, files) {
  root.suites = root.suites.filter(({ file }) => files.has(file));
  root.tests = root.tests.filter(({ file }) => files.has(file));
}
