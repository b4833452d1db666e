// A StrykerJS plug-in that ignores the mutants in the calls that a target's `ignore_calls` names,
// those in Vitest's in-source tests, and those in the macros of Vue's compiler.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const requestFile = join(process.env.MUTAFLOW_INVOCATION, "request.json");
const { ignoreCalls, injected } = JSON.parse(readFileSync(requestFile, "utf8"));
const patterns = ignoreCalls.map((name) => [name, patternFor(name)]);
const VUE_MACRO = /^(define(Props|Emits|Model|Expose|Options|Slots)|withDefaults)$/;

/** Gives the pattern for the end of a callee. A star stays within one name. */
function patternFor(name) {
  const escaped = name.split("*").map((text) => text.replace(/[^\w]/g, "\\$&"));
  return RegExp(`(^|\\.)${escaped.join("[^.]*")}$`, "i");
}

/** Gives a callee as a dotted name, such as `console.log`. */
function dotted(node) {
  if (node.type.endsWith("MemberExpression")) {
    return `${dotted(node.object)}.${node.computed ? "" : dotted(node.property)}`;
  }
  return node.type === "PrivateName" ? `#${node.id.name}` : (node.name ?? "");
}

/** Whether a condition holds only under Vitest's `import.meta.vitest`. */
function asksForVitest(node) {
  if (node.type === "LogicalExpression") {
    return node.operator === "&&" && [node.left, node.right].some(asksForVitest);
  }
  if (node.type === "BinaryExpression") {
    const isNothing = node.right.type === "NullLiteral" || node.right.name === "undefined";
    return node.operator.startsWith("!=") && isNothing && asksForVitest(node.left);
  }
  return node.object?.type === "MetaProperty" && node.property.name === "vitest";
}

/** Whether a node is an in-source test. An `else` beside one is the product's code. */
function isInSourceTest(node, parent) {
  if (node.type === "IfStatement") return !node.alternate && asksForVitest(node.test);
  return parent?.type === "IfStatement" && node !== parent.alternate && asksForVitest(parent.test);
}

/**
 * Whether a call is one that Vue's compiler takes out of a component. It must stand by itself, and its
 * arguments may not use the component's functions. Stryker's switch would break both rules.
 */
function isVueMacro(call, file) {
  return call.type === "CallExpression" && VUE_MACRO.test(call.callee.name) && file?.opts.filename.endsWith(".vue");
}

function shouldIgnore({ node, parent, hub }) {
  const call = node.type === "ExpressionStatement" ? node.expression : node;
  if (isVueMacro(call, hub?.file)) return "a macro of Vue's compiler, in which no mutant can be switched on";
  if (injected) return undefined;
  if (isInSourceTest(node, parent)) return "an in-source test";
  if (!call.type.endsWith("CallExpression")) return undefined;
  const [name] = patterns.find(([, pattern]) => pattern.test(dotted(call.callee))) ?? [];
  return name && `ignore_calls has ${name}`;
}

export const strykerPlugins = [{ kind: "Ignore", name: "mutaflow", value: { shouldIgnore } }];
