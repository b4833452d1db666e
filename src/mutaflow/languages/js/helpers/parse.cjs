// The Babel parser as a server of system/rpc.py.
// It answers each `parse` with the tree that syntax/tree.py reads.
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { createInterface } = require("node:readline");

const OPTIONS = {
  sourceType: "unambiguous",
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
  allowReturnOutsideFunction: true,
  allowUndeclaredExports: true,
  attachComment: false,
  createParenthesizedExpressions: true,
  tokens: true,
};
const DECORATORS = [["decorators-legacy"], ["decorators", "decoratorAutoAccessors"]];

/** Loads Stryker's own Babel. Under pnpm, each package of this chain sees only the next one. */
function findBabel(folder) {
  let from = createRequire(join(folder, "package.json"));
  for (const name of ["@stryker-mutator/core", "@stryker-mutator/instrumenter"]) {
    try {
      from = createRequire(from.resolve(`${name}/package.json`));
    } catch (error) {
      if (error.code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return from("@babel/parser");
}

function languages(extension) {
  const typescript = ["typescript", { dts: extension.startsWith(".d.") }];
  if (extension === ".tsx") return [[typescript, "jsx"]];
  return extension.endsWith("ts") ? [[typescript]] : [["jsx"], ["jsx", "flow"]];
}

function parse(babel, text, extension, options = {}) {
  const errors = [];
  for (const language of languages(extension)) {
    for (const decorators of DECORATORS) {
      try {
        return babel.parse(text, { ...OPTIONS, ...options, plugins: [...language, ...decorators] });
      } catch (error) {
        errors.push(error);
      }
    }
  }
  throw errors[0];
}

function childrenOf(node) {
  const found = [];
  for (const role of Object.keys(node)) {
    if (typeof node[role] !== "object" || role === "interpreter") continue;
    for (const child of Array.isArray(node[role]) ? node[role] : [node[role]]) {
      if (typeof child?.type === "string") found.push({ role, child });
    }
  }
  return found.sort((a, b) => a.child.start - b.child.start);
}

function textValue(node) {
  const { name, value, operator, kind, flags } = node;
  const candidates = [name, value?.cooked, value, operator, kind, flags];
  return candidates.find((candidate) => typeof candidate === "string") ?? "";
}

/** Says whether a token is neither a comment nor empty. */
function isCode(token) {
  return typeof token.type !== "string" && token.end > token.start;
}

/** Flattens the tree. Babel lists tokens apart, so each goes to the innermost node around it. */
function rowsOf(file, text) {
  const tokens = file.tokens.filter(isCode);
  const rows = [];
  let next = 0;
  function add(node, role, start = node.start, end = node.end) {
    const row = [node.type, role, start, end, textValue(node), 0];
    rows.push(row);
    const addTokensBefore = (offset) => {
      for (; next < tokens.length && tokens[next].start < offset; next++, row[5]++) {
        const token = tokens[next];
        rows.push(["Token", "", token.start, token.end, text.slice(token.start, token.end), -1]);
      }
    };
    for (const { role, child } of childrenOf(node)) {
      addTokensBefore(child.start);
      add(child, role);
      row[5]++;
    }
    addTokensBefore(end);
  }
  add(file.program, "", 0, text.length);
  return rows;
}

function answer(babel, text, extension) {
  try {
    const file = parse(babel, text, extension);
    const comments = [file.program.interpreter ?? [], file.comments].flat();
    const trivia = comments.map(({ type, start, end }) => [type, start, end]);
    return { rows: rowsOf(file, text), trivia, error: [] };
  } catch (error) {
    const message = error.message.replace(/ \(\d+:\d+\)$/, "");
    return { rows: [], trivia: [], error: [error.pos ?? 0, message] };
  }
}

function serve() {
  const babel = findBabel(process.argv[2]);
  createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, params } = JSON.parse(line);
    const result = answer(babel, params.text, params.dialect);
    process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
  });
}

module.exports = { findBabel, parse };
if (require.main === module) serve();
