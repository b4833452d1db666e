// The loop of a driver that stays up. Each line of input asks for the run in the current request.
// runners/driver.py holds the other side, and says what a report holds.
const { renameSync, writeFileSync } = require("node:fs");
const { flushCompileCache } = require("node:module");
const { createInterface } = require("node:readline");

// Tests may mock these, so they are taken now.
const exit = process.exit.bind(process);
const { stringify } = JSON;

exports.writeReport = ({ report_file }, report) => {
  writeFileSync(`${report_file}.partial`, stringify(report));
  renameSync(`${report_file}.partial`, report_file);
};

/**
 * Runs the loop. A driver's `open` starts its framework, and gives the function for one run.
 * That gives the report, unless another process writes it.
 */
exports.serve = async (open = (request) => require(request.driver).open(request)) => {
  const mutantSwitch = require("./switch.cjs");
  let run;
  try {
    for await (const _ of createInterface({ input: process.stdin })) {
      const request = mutantSwitch.request();
      require("./recorder.cjs").refresh();
      const isFirst = !run;
      run ??= await open(request);
      const report = await run(request);
      if (isFirst) flushCompileCache?.(); // Node saves it at exit, and this process is killed
      if (report) exports.writeReport(request, report);
    }
  } catch (error) {
    console.error(error);
  }
  exit(1);
};

if (require.main === module) exports.serve();
