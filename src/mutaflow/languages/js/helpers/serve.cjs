// The loop of a driver that stays up: each line of input asks for the run that the order describes.
// runners/driver.py holds the other side, and says what an answer holds.
const { renameSync, writeFileSync } = require("node:fs");
const { flushCompileCache } = require("node:module");
const { createInterface } = require("node:readline");

const exit = process.exit.bind(process);
const { stringify } = JSON;

exports.answer = (order, answer) => {
  writeFileSync(`${order.answer}.partial`, stringify(answer));
  renameSync(`${order.answer}.partial`, order.answer);
};

/** The driver's `open` starts the test framework, and gives the function that does one run. */
async function serve() {
  const { order } = require("./switch.cjs");
  let run;
  try {
    for await (const _ of createInterface({ input: process.stdin })) {
      const asked = order();
      const isFirst = !run;
      run ??= await require(asked.driver).open(asked);
      const answer = await run(asked);
      if (isFirst) flushCompileCache?.(); // Node saves it at exit, and this process is killed
      exports.answer(asked, answer);
    }
  } catch (error) {
    console.error(error);
  }
  exit(1);
}

if (require.main === module) serve();
