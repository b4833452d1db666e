// The parser's own logic, on a stand-in for Babel. tests/syntax runs it on the real one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { helperPath, jsonLines, Scratch } from "./scratch.mjs";

const BABEL = `
  const token = (start, end) => ({ type: {}, start, end });
  const name = (name, start) => ({ type: "Identifier", name, start, end: start + 1 });
  exports.parse = (text, { plugins }) => {
    const given = JSON.stringify(plugins);
    if (text === "broken") throw Object.assign(new Error(given + " (1:2)"), { pos: 2 });
    if (text === "flow" && !given.includes("flow")) throw new Error("no flow");
    const sum = { type: "Sum", operator: "+", start: 0, end: 3, right: name("b", 2), left: name("a", 0) };
    const comment = { type: "CommentLine", start: 4, end: 6 };
    const tokens = [token(0, 1), token(1, 2), token(2, 3), token(3, 4), comment, token(6, 6)];
    return { program: { type: "Program", body: [sum] }, tokens, comments: [comment] };
  };`;
const STRYKERS = "node_modules/@stryker-mutator/core/node_modules/@stryker-mutator/instrumenter";

function parse(t, ...sources) {
  const scratch = new Scratch(t, {
    "node_modules/@babel/parser/index.js": `throw new Error("the project's own Babel was loaded");`,
    "node_modules/@stryker-mutator/core/package.json": {},
    [`${STRYKERS}/package.json`]: {},
    [`${STRYKERS}/node_modules/@babel/parser/index.js`]: BABEL,
  });
  const request = ([text, dialect], id) => ({ jsonrpc: "2.0", id, method: "parse", params: { text, dialect } });
  const input = sources.map((source, id) => `${JSON.stringify(request(source, id))}\n`).join("");
  const { stdout, stderr } = scratch.node([helperPath("parse.cjs"), scratch.folder], { input });
  assert.equal(stderr, "");
  const answers = jsonLines(stdout);
  assert.deepEqual(answers.map(({ id }) => id), [...sources.keys()]);
  return answers.map(({ result }) => result);
}

test("rows are in the order of the text, and each token is in the innermost node", (t) => {
  const rows = [
    ["Program", "", 0, 6, "", 2],
    ["Sum", "body", 0, 3, "+", 3],
    ["Identifier", "left", 0, 1, "a", 1],
    ["Token", "", 0, 1, "a", -1],
    ["Token", "", 1, 2, "+", -1],
    ["Identifier", "right", 2, 3, "b", 1],
    ["Token", "", 2, 3, "b", -1],
    ["Token", "", 3, 4, ";", -1],
  ];
  assert.deepEqual(parse(t, ["a+b;//", ".js"]), [{ rows, trivia: [["CommentLine", 4, 6]], error: [] }]);
});

test("JavaScript that fails is tried as Flow, and TypeScript is not", (t) => {
  assert.deepEqual(parse(t, ["flow", ".js"], ["flow", ".ts"]).map(({ error }) => error), [[], [0, "no flow"]]);
});

test("the error is that of the first attempt, whose plug-ins follow the extension", (t) => {
  const errors = parse(t, ["broken", ".js"], ["broken", ".tsx"], ["broken", ".d.ts"]).map(({ error }) => error);
  assert.deepEqual(errors, [
    [2, '["jsx","decorators-legacy"]'],
    [2, '[["typescript",{"dts":false}],"jsx","decorators-legacy"]'],
    [2, '[["typescript",{"dts":true}],"decorators-legacy"]'],
  ]);
});
