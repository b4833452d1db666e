// Turns Babel's tree of an instrumented file into the tree of what runs with no mutant on.
//
// Stryker's switches, parentheses, types and the layout of JSX all go. So none of them is in a hash.
// Each mutant stays as an entry in `mutants` of the node that it would replace.

const HELPER = /^stry(NS|Cov|MutAct)_9fa48$/;
/** The keys of a node that say nothing about what it does. */
const LAYOUT = new Set([
  ...["type", "start", "end", "loc", "range", "extra", "shorthand", "closingElement"],
  ...["selfClosing", "trailingComma", "importKind", "exportKind", "mutants", "entry", "signature"],
]);
const TYPE_KEYS = [
  ...["typeAnnotation", "returnType", "typeParameters", "typeArguments", "superTypeParameters"],
  ...["superTypeArguments", "implements", "accessibility", "readonly", "abstract", "override"],
  ...["definite", "variance", "predicate"],
];
const TYPE_CASTS = /^(TS(As|Satisfies|NonNull|Instantiation)Expression|TSTypeAssertion|TypeCast.*)$/;
const TYPE_DECLARATIONS =
  /^((TS)?(Interface|TypeAlias)(Declaration)?|(TS)?Declare.*|TSIndexSignature|OpaqueType)$/;

const isNode = (value) => typeof value?.type === "string";
const isFunction = (node) => Boolean(node?.params && node.body);
const isCallOf = (node, name) => node?.type === "CallExpression" && node.callee.name === name;
const isSwitch = (node) => isCallOf(node?.test, "stryMutAct_9fa48");

/** Gives the keys of a node that hold its meaning, in an order that no annotation changes. */
function keysOf(node) {
  return Object.keys(node)
    .filter((key) => !LAYOUT.has(key))
    .sort();
}

function childrenOf(node) {
  return keysOf(node)
    .flatMap((key) => node[key])
    .filter(isNode);
}

/**
 * Rewrites a program in place, and gives the declarations of types that it took out.
 * With `keepsTypes`, annotations stay.
 */
function makePlain(program, { keepsTypes, text }) {
  const types = [];

  function plain(written) {
    let node = written;
    const mutants = [];
    for (;;) {
      if (node.type === "ParenthesizedExpression") node = node.expression;
      else if (!keepsTypes && TYPE_CASTS.test(node.type)) node = node.expression;
      else if (!isSwitch(node)) break;
      else if (node.type === "IfStatement") return asOneStatement(plainList([node]));
      else node = withoutExpressionSwitches(node, mutants);
    }
    if (mutants.length > 0) node.mutants = mutants;
    if (isFunction(node)) node.entry = entryOf(node.body);
    if (node.type === "ClassDeclaration" || node.type === "ClassExpression") keepMetadata(node);
    if (!keepsTypes) eraseTypes(node);
    if (node.type === "JSXText") node.value = withoutJsxLayout(node.value);
    for (const key of keysOf(node)) {
      if (Array.isArray(node[key])) node[key] = plainList(node[key], node);
      else if (isNode(node[key])) node[key] = plain(node[key]);
    }
    return node;
  }

  function plainList(nodes, holder = {}) {
    return nodes.flatMap((node) => {
      if (!isNode(node)) return [node];
      if (isOnlyAType(node) && !(keepsTypes && node.name === "this")) {
        types.push(node);
        return [];
      }
      if (node.type === "IfStatement" && isSwitch(node)) return withoutStatementSwitches(node, holder);
      const kept = plain(node);
      return isEmpty(kept) ? [] : [kept];
    });
  }

  function withoutExpressionSwitches(written, mutants) {
    let node = written;
    for (; isSwitch(node); node = unwrapped(node.alternate)) {
      mutants.push({ id: node.test.arguments[0].value, code: [plain(node.consequent)] });
    }
    return withoutNamingCall(unwrapped(node.expressions[1]));
  }

  function withoutStatementSwitches(written, holder) {
    const mutants = [];
    let node = written;
    for (; isSwitch(node); node = node.alternate) {
      mutants.push({ id: node.test.arguments[0].value, code: plainList(node.consequent.body) });
    }
    const statements = plainList(node.body.slice(1), holder);
    const first = statements[0] ?? holder;
    first.mutants = [...mutants, ...(first.mutants ?? [])];
    return statements;
  }

  /** A compiler may give decorators the types of what they decorate. */
  function keepMetadata(node) {
    for (const element of node.body.body) {
      const parameters = element.params ?? [];
      const owner = element.kind === "constructor" ? node : element;
      const annotated = [element, ...parameters, ...parameters.map(({ parameter }) => parameter)];
      if (![owner, ...annotated].some((each) => each?.decorators?.length)) continue;
      const annotations = annotated.map((each) => {
        const { returnType, typeAnnotation } = each?.left ?? each ?? {};
        return returnType ?? typeAnnotation;
      });
      element.signature = annotations.map((type) => type && text.slice(type.start, type.end));
    }
  }

  program.body = program.body.filter((statement) => !isStrykersHeader(statement));
  plain(program);
  return types;
}

function unwrapped(node) {
  return node.type === "ParenthesizedExpression" ? unwrapped(node.expression) : node;
}

/** Stryker keeps an arrow's name with `(() => { const name = arrow; return name; })()`. */
function withoutNamingCall(node) {
  const callee = node.type === "CallExpression" && node.arguments.length === 0 && node.callee;
  const statements = (callee && unwrapped(callee).body?.body) || [];
  const declarator = statements[0]?.declarations?.[0];
  const isNaming =
    statements.length === 2 &&
    declarator?.init?.type === "ArrowFunctionExpression" &&
    statements[1].argument?.name === declarator.id.name;
  return isNaming ? declarator.init : node;
}

function asOneStatement(statements) {
  return statements.length === 1 ? statements[0] : { type: "BlockStatement", body: statements };
}

function isStrykersHeader({ id, expression }) {
  return HELPER.test(id?.name ?? expression?.callee?.name ?? "");
}

/** Gives the place for a probe: an offset in a block, or both ends of an expression. */
function entryOf(body) {
  if (body.type !== "BlockStatement") return { start: body.start, end: body.end };
  return { start: body.directives.at(-1)?.end ?? body.start + 1 };
}

function isOnlyAType(node) {
  const declared = node.declaration ?? node;
  if (node.importKind === "type" || node.exportKind === "type") return true;
  if (declared.decorators?.length) return false;
  const isAbstractField = declared.abstract && declared.type === "ClassProperty";
  const isThisParameter = node.type === "Identifier" && node.name === "this";
  const isType = declared.declare || TYPE_DECLARATIONS.test(declared.type);
  return Boolean(isType || isAbstractField || isThisParameter);
}

function eraseTypes(node) {
  for (const key of TYPE_KEYS) if (node[key]) node[key] = undefined;
  if (node.optional && !node.type.startsWith("Optional")) node.optional = undefined;
}

function isEmpty(node) {
  if (node.type === "JSXText") return node.value === "";
  return node.type === "EmptyStatement" || node.expression?.type === "JSXEmptyExpression";
}

/** JSX drops the white space around a line break, and joins the lines with one space. */
function withoutJsxLayout(value) {
  const lines = value.split(/[ \t]*(?:\r\n|\r|\n)[ \t]*/);
  return lines.filter(Boolean).join(" ");
}

module.exports = { childrenOf, isFunction, isNode, keysOf, makePlain };
