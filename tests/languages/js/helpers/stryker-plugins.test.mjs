// What runs inside StrykerJS, and the reading of its config.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { test } from "node:test";
import { helperPath, helperUrl, Scratch } from "./scratch.mjs";

const PLACE = { line: 0, column: 0 };
const mutant = (id) => ({ id, fileName: resolve("a.js"), location: { start: PLACE, end: PLACE }, replacement: id });
const MUTANTS = ["1", "2", "3"].map((id) => ({ ...mutant(id), mutatorName: "Block" }));
const described = (id) => [resolve("a.js"), 0, 0, 0, 0, "Block", id];

function withPlugins(t, request, code) {
  const main = `
    import { strykerPlugins } from ${JSON.stringify(helperUrl("stryker-plugins.mjs"))};
    const make = (kind) => new (strykerPlugins.find((plugin) => plugin.kind === kind).injectableClass)();
    const [reporter, checker] = [make("Reporter"), make("Checker")];
    const mutants = ${JSON.stringify(MUTANTS)};
    reporter.onMutationTestingPlanReady({ mutantPlans: mutants.map((mutant) => ({ mutant })) });
    ${code};
    console.log("went on");`;
  const scratch = new Scratch(t, { "request.json": request, "main.mjs": main });
  const { stdout } = scratch.node(["main.mjs"], { env: { MUTAFLOW_INVOCATION: scratch.folder } });
  assert.equal(stdout, "", "Stryker must end before it puts the plain sources back");
  return JSON.parse(scratch.read("mutants.json"));
}

test("Stryker is ended as soon as it has listed its mutants", (t) => {
  assert.deepEqual(withPlugins(t, { check: null }, ""), MUTANTS);
});

test("only chosen mutants reach the user's checkers, and only their rejections are reported", (t) => {
  const code = `
    for (const [id, { status, reason }] of Object.entries(await checker.check(mutants.slice(0, 2)))) {
      reporter.onMutantTested({ id, status: "CompileError", statusReason: status === "passed" ? "TS2322" : reason });
    }
    reporter.onMutantTested({ id: "3", status: "Survived" });
    reporter.onMutationTestReportReady()`;
  const check = [described("3"), described("2")];
  assert.deepEqual(withPlugins(t, { check }, code), [{ index: 1, statusReason: "TS2322" }]);
});

test("ignore_calls matches the end of a callee, in any case, and a star stays within one name", async (t) => {
  const scratch = new Scratch(t, { "request.json": { ignoreCalls: ["log.*", "$trace", "#note"] } });
  process.env.MUTAFLOW_INVOCATION = scratch.folder;
  const [{ value: ignorer }] = (await import(helperUrl("ignore-calls.mjs"))).strykerPlugins;
  const named = (name) =>
    name.startsWith("#") ? { type: "PrivateName", id: { name: name.slice(1) } } : { type: "Identifier", name };
  const member = (object, property) => ({ type: "OptionalMemberExpression", object, property });
  const call = (callee) => ({ type: "CallExpression", callee: callee.split(".").map(named).reduce(member) });
  const isIgnored = (callee) => Boolean(ignorer.shouldIgnore({ node: call(callee) }));
  const ignored = ["log.info", "app.LOG.warn", "$trace", "this.#note"];
  assert.deepEqual([...ignored, "catalog.add", "log.child.info", "log", "note"].filter(isIgnored), ignored);
  const statement = { type: "ExpressionStatement", expression: call("log.info") };
  assert.equal(ignorer.shouldIgnore({ node: statement }), "ignore_calls has log.*");
  assert.equal(ignorer.shouldIgnore({ node: member(named("log"), named("level")) }), undefined);
});

test("a config is read without the LLM mutator's own code, even if it leaves a timer", (t) => {
  const scratch = new Scratch(t, {
    "node_modules/@hughescr/stryker-llm-mutator/index.js": `throw new Error("it would ask a model");`,
    "stryker.config.mjs": `
      import { withLlmMutators } from "@hughescr/stryker-llm-mutator";
      setInterval(() => {}, 1000);
      export default await withLlmMutators({ mutate: ["src"] });`,
  });
  const { stderr } = scratch.node([helperPath("evaluate.mjs"), scratch.path("stryker.config.mjs"), "out.json"]);
  assert.equal(stderr, "");
  assert.deepEqual(JSON.parse(scratch.read("out.json")), { mutate: ["src"] });
});
