// Reads a list of files as JSON, and writes what units.cjs makes of each.
// Usage: node split.cjs FOLDER, where StrykerJS resolves from that folder.
const { readFileSync } = require("node:fs");
const { findBabel, parse } = require("./parse.cjs");
const { split } = require("./units.cjs");

const babel = findBabel(process.argv[2]);

function answer(request) {
  const [extension] = /(\.d(?=\.[cm]?ts$))?\.\w+$/.exec(request.path);
  try {
    return split(parse(babel, request.text, extension, { tokens: false }), request);
  } catch {
    return null; // it has a syntax error, or is nested too deeply, and so counts as a whole
  }
}

process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer)));
