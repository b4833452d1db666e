// Has Stryker ignore the mutants in the calls that a target's `ignore_calls` names.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const { ignoreCalls } = JSON.parse(readFileSync(join(process.env.MUTAFLOW_INVOCATION, "order.json"), "utf8"));
const escaped = (text) => text.replace(/[^\w]/g, "\\$&");
const patterns = ignoreCalls.map((name) => [name, RegExp(`(^|\\.)${name.split("*").map(escaped).join("[^.]*")}$`, "i")]);

function dotted(node) {
  if (node.type.endsWith("MemberExpression")) return `${dotted(node.object)}.${node.computed ? "" : dotted(node.property)}`;
  return node.type === "PrivateName" ? `#${node.id.name}` : (node.name ?? "");
}

function shouldIgnore({ node }) {
  const call = node.type === "ExpressionStatement" ? node.expression : node;
  if (!call.type.endsWith("CallExpression")) return undefined;
  const [name] = patterns.find(([, pattern]) => pattern.test(dotted(call.callee))) ?? [];
  return name && `ignore_calls has ${name}`;
}

export const strykerPlugins = [{ kind: "Ignore", name: "mutaflow", value: { shouldIgnore } }];
