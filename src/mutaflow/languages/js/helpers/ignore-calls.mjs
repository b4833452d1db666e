// A StrykerJS plug-in that ignores the mutants in the calls that a target's `ignore_calls` names.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const requestFile = join(process.env.MUTAFLOW_INVOCATION, "request.json");
const { ignoreCalls } = JSON.parse(readFileSync(requestFile, "utf8"));
const patterns = ignoreCalls.map((name) => [name, patternFor(name)]);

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

function shouldIgnore({ node }) {
  const call = node.type === "ExpressionStatement" ? node.expression : node;
  if (!call.type.endsWith("CallExpression")) return undefined;
  const [name] = patterns.find(([, pattern]) => pattern.test(dotted(call.callee))) ?? [];
  return name && `ignore_calls has ${name}`;
}

export const strykerPlugins = [{ kind: "Ignore", name: "mutaflow", value: { shouldIgnore } }];
