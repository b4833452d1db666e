// The driver for node:test. `node --test` runs once for each run, with this file as its reporter.
// It starts a process for each test file, in which this file follows the running test.
const { createHook } = require("node:async_hooks");

/** The name of the one test of a file that declares none, and passes by ending well. */
const WHOLE_FILE = "the whole file";
const request = require("./switch.cjs").request();
/** The suites and tests of this process that have started, and not ended. */
const running = new Set();
let current = process.env.NODE_TEST_CONTEXT ? [process.argv[1], null] : undefined;

module.exports = async function* (events) {
  const report = { tests: [], failure: "", files: [] };
  const end = (code) => {
    require("./serve.cjs").writeReport(request, report);
    if (code) process.exit(code);
  };
  if (process.execArgv.join(" ").match(/test-isolation[= ]none/)) {
    report.failure = "its files share one process";
    end(1);
  }

  /** The suites and tests that are being reported, from the outermost, each with the tests in it. */
  let open = [{ tests: [] }];
  const endFile = (file) => {
    if (!report.files.includes(file)) report.files.push(file);
    report.tests.push(...open[0].tests.map((test) => ({ ...test, file })));
    open = [{ tests: [] }];
    if (request.bail && (report.failure || report.tests.some(({ failure }) => failure !== null))) end(1);
  };
  let hasSummaries = false;
  for await (const { type, data } of events) {
    hasSummaries ||= type === "test:summary";
    if (type === "test:summary" && data.file) endFile(data.file);
    if (type === "test:start") open.push({ name: data.name, tests: [] });
    if (type !== "test:pass" && type !== "test:fail") continue;
    const failure = type === "test:fail" && !data.todo ? messageOf(data.details.error) : null;
    const titles = open.slice(1).map(({ name }) => name);
    const stack = String(data.details.error?.cause?.stack ?? "");
    const test = { name: titles.join(" "), seconds: data.details.duration_ms / 1000, failure, stack };
    const { tests } = open.length > 1 ? open.pop() : { tests: [] };
    if (data.nesting === 0 && data.line === 1 && data.column === 1 && isPathOf(data.name, data.file)) {
      if (failure !== null) report.failure ||= `${data.name}: ${failure}`;
      else if (!request.name_pattern) open[0].tests.push({ ...test, name: WHOLE_FILE });
      endFile(data.file);
    } else if (data.details.type === "suite") {
      open.at(-1).tests.push(...tests);
      if (failure !== null && tests.every((each) => each.failure === null)) report.failure ||= failure;
    } else if (!data.skip && !data.todo) {
      // A subtest cannot run without its parent, so the two are one test.
      const cause = (failure !== null && tests.find((each) => each.failure !== null)) || test;
      open.at(-1).tests.push({ ...test, failure: cause.failure, stack: cause.stack });
    }
  }
  // Node 20 gives none. Its tests would be lost, or be taken for those of another file.
  if (!hasSummaries) report.failure = "this Node does not say where a test file ends";
  end(0);
  yield "";
};

module.exports.packages = { own: /(?!)/, scanner: "node:internal/test_runner/runner" };
module.exports.currentTest = () => current;

function isPathOf(name, file = "") {
  return require("node:path").resolve(name) === file;
}

function messageOf(error) {
  return String(error?.cause?.message || error?.message || error);
}

/** Gives the full name of the outermost test that runs, or null if none or several do. */
function nameOfRunningTest() {
  // The root and the hooks have no parent.
  const isSuite = (test) => !test.parent || test.reportedType === "suite";
  const [test, other] = [...running].filter((each) => !isSuite(each) && isSuite(each.parent));
  if (!test || other) return null;
  const names = [];
  for (let each = test; each.parent; each = each.parent) names.unshift(each.name);
  return names.join(" ");
}

/**
 * Node 22 tells no one in a test's own process when it starts, but each test is an asynchronous resource
 * that notes its times. If a later Node does not, all code counts as run by the file as a whole.
 */
function followTests(_, type, __, test) {
  if (type !== "Test") return;
  for (const [key, step] of [["startTime", "add"], ["endTime", "delete"]]) {
    let time;
    const set = (value) => {
      time = value;
      if (!value) return;
      running[step](test);
      current = [current[0], nameOfRunningTest()];
    };
    Object.defineProperty(test, key, { get: () => time, set, configurable: true, enumerable: true });
  }
}

if (current && request.coverage) createHook({ init: followTests }).enable();
