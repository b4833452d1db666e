// Says what units.cjs makes of each file in a list.
// Usage: node split.cjs FOLDER, where StrykerJS resolves from that folder.
const { answer, remembered } = require("./answering.cjs");
const { findBabel, parse } = require("./parse.cjs");
const { split } = require("./units.cjs");

const babel = findBabel(process.argv[2]);

function splitOne(request) {
  const [extension] = /(\.d(?=\.[cm]?ts$))?\.\w+$/.exec(request.path);
  try {
    return split(parse(babel, request.text, extension, { tokens: false }), request);
  } catch {
    return null; // it has a syntax error, or is nested too deeply, and so counts as a whole
  }
}

answer({
  split: ({ files, memory }) =>
    Promise.all(files.map((file) => remembered(memory, file.path, file, () => splitOne(file)))),
});
