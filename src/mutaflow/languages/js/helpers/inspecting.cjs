// Finds what a piece of code asks about functions and objects, without running any of them.
// No probe sees that, so units.py makes the answers a part of the code that asks.
const { isFunction, isNode, keysOf } = require("./plain.cjs");

/** The keys under which a value is only called, bound, looked into or named. */
const STAYS = new Set(["callee", "object", "id", "key", "property", "params", "tag", "label", "local", "exported"]);
/** The properties that every function has. */
const OF_FUNCTIONS = new Set(["length", "name", "call", "apply", "bind"]);
const TESTS = new Set(["typeof", "!"]);

const isMember = (node) => /MemberExpression$/.test(node?.type);
const nameOf = (node) => (isMember(node) ? !node.computed && node.property.name : node?.name);
const isNothing = (node) => node.type === "NullLiteral" || node.name === "undefined";

/** Gives the nodes of which this one asks only whether they are there. */
function testedBy(node) {
  if (node.test) return [node.test];
  if (TESTS.has(node.operator)) return [node.argument];
  if (node.type === "LogicalExpression") return [node.left, node.right];
  if (/^[!=]==?$/.test(node.operator) && [node.left, node.right].some(isNothing)) return [node.left, node.right];
  return [];
}

/** Gives the objects whose keys this node lists or looks up. */
function listedBy(node) {
  if (/^(Object|Reflect)$/.test(node.callee?.object?.name)) return node.arguments;
  if (node.type === "ForInStatement" || node.operator === "in") return [node.right];
  return node.computed ? [node.object] : [];
}

/** Gives all nodes of a piece's own code, each with the key under which it lies. */
function* nodesOf(node, key) {
  yield [node, key];
  for (const name of keysOf(node)) {
    for (const child of [node[name]].flat()) if (isNode(child) && !isFunction(child)) yield* nodesOf(child, name);
  }
}

/** `Inspection` in units.py says what the answer holds. `isTopLevel` tells a name from a local. */
function inspectionBy(root, isTopLevel) {
  const [sought, handed, words, measured, others] = [new Set(), new Set(), new Set(), new Set(), new Set()];
  let listsAnything = false;
  for (const [node, key] of root ? nodesOf(root) : []) {
    for (const tested of testedBy(node).filter(isMember)) sought.add(nameOf(tested));
    if (node.operator === "in") sought.add(node.left.value);
    if (/^has/.test(nameOf(node.callee))) for (const { value } of node.arguments) sought.add(value);
    const [listed] = node.computed || node.operator === "in" ? [] : listedBy(node);
    listsAnything ||= Boolean(nameOf(listed)) && !isTopLevel(listed.name);
    if (isMember(node)) {
      if (nameOf(node) === "length") measured.add(nameOf(node.object));
      else if (!OF_FUNCTIONS.has(nameOf(node))) others.add(nameOf(node.object));
    }
    if (!STAYS.has(key) && (isMember(node) || isTopLevel(node.name))) handed.add(nameOf(node));
    words.add(nameOf(node));
  }
  const lengths = [...measured].filter((name) => name && !others.has(name));
  const texts = (values) => [...values].filter((value) => typeof value === "string");
  return {
    sought: texts(sought),
    handed: texts([...handed, ...lengths]),
    words: texts(words),
    lists_anything: listsAnything,
    asks_a_length: lengths.length > 0,
  };
}

/** Gives a function's `length`: the number of its parameters before the first that may be left out. */
function lengthOf({ params }) {
  const optional = params.findIndex((each) => /^(AssignmentPattern|RestElement)$/.test((each.parameter ?? each).type));
  return optional < 0 ? params.length : optional;
}

module.exports = { inspectionBy, lengthOf, listedBy };
