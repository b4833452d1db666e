// A temporary folder, and the Node processes that tests run in it.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const helperUrl = (name) => new URL(`../../../../src/mutaflow/languages/js/helpers/${name}`, import.meta.url);
export const helperPath = (name) => fileURLToPath(helperUrl(name));
export const jsonLines = (text) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));

export class Scratch {
  /** The folder holds these files, and is removed after the test. */
  constructor(test, files = {}) {
    this.folder = realpathSync(mkdtempSync(join(tmpdir(), "mutaflow-")));
    test.after(() => rmSync(this.folder, { recursive: true }));
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name) {
    return join(this.folder, name);
  }

  /** Anything but a string is written as JSON. */
  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), typeof content === "string" ? content : JSON.stringify(content));
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  node(args, { env = {}, input = "" } = {}) {
    const options = { cwd: this.folder, env: { ...process.env, NODE_OPTIONS: "", ...env }, input, encoding: "utf8" };
    return spawnSync(process.execPath, args, options);
  }

  /** Writes a request as runners/driver.py does, and gives the arguments that make a process obey it. */
  obeying(request) {
    const switchPath = JSON.stringify(helperPath("switch.cjs"));
    const fixed = { mutant: null, hot: [], keeping_packages: [], driver: this.path("driver.cjs"), report_file: this.path("report.json") };
    this.write("request.json", { ...fixed, ...request });
    this.write("preload.cjs", `module.exports = require(${switchPath}).start(__dirname);`);
    return ["--require", this.path("preload.cjs")];
  }
}
