// Hashes a plain tree (plain.cjs). Each function is cut out of the code around it, as a piece.
//
// A name is hashed as what it refers to. So a local can be renamed, and a new binding that hides a
// global changes the code that used the global.
const { createHash } = require("node:crypto");
const { childrenOf, isFunction, isNode, keysOf } = require("./plain.cjs");

const BLOCKS = /^(BlockStatement|For.*Statement|SwitchStatement|CatchClause)$/;
/** The nodes besides functions to which a `var` is hoisted. */
const BODIES = /^(StaticBlock|TSModuleBlock)$/;
/** The keys under which an identifier is a word, and refers to nothing. */
const WORDS = new Set(["key", "property", "label", "meta"]);
/** These are called for their effect, and yet leave nothing that a later test could meet. */
const REPORTERS = new Set(["console", "assert", "expect"]);

function hashOf(...values) {
  return createHash("sha256").update(JSON.stringify(values)).digest("hex").slice(0, 16);
}

/** A function or a statement: what will become a unit. */
class Piece {
  hash = "";
  acts = true;
  /** Whether it is seen to change something that outlives its call. */
  writes = false;
  /** Whether it does something that often is such a change. */
  mayWrite = false;
  /** The ways in which a call of it may end before its probe. */
  earlyEnds = [];
  members = [];
  order = [];
  inner = [];
  /** The functions in the code of its mutants. Most are copies of those in `inner`. */
  copies = [];
  /** A hash of the change that each of its mutants makes, by the mutant's id. */
  changes = new Map();

  constructor(label, node) {
    this.label = label;
    this.node = node;
  }
}

class Scope {
  #names = new Map();
  /** The names that are bound to a new array, object or instance. */
  stores = new Set();

  constructor(parent) {
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    /** Whether a block that writes is a piece of its own, so that a run which skips it has not written. */
    this.splitsBranches = parent?.splitsBranches;
  }

  bind(name, meaning) {
    this.#names.set(name, meaning);
  }

  /** Binds a local by its number, or by its name if a function or a class takes that name. */
  declare(name, { keepsName = false } = {}) {
    if (this.#names.has(name)) return;
    this.bind(name, `local ${this.depth} ${keepsName ? name : this.#names.size}`);
  }

  noteStores(statement) {
    for (const { id, init } of (statement.declaration ?? statement).declarations ?? []) {
      if (/^(Array|Object|New)Expression$/.test(init?.type)) this.stores.add(id.name);
    }
  }

  /** Gives the scope that binds a name, or the module's for a global. */
  holderOf(name) {
    return this.#names.has(name) ? this : (this.parent?.holderOf(name) ?? this);
  }

  meaningOf(name) {
    return this.#names.get(name) ?? this.parent?.meaningOf(name) ?? `global ${name}`;
  }
}

/** Gives the names that a pattern binds. */
function namesIn(pattern) {
  if (!pattern) return [];
  if (pattern.type === "Identifier") return [pattern.name];
  const { properties, elements, parameter, argument, left, value } = pattern;
  return (properties ?? elements ?? [parameter ?? argument ?? left ?? value]).flatMap(namesIn);
}

/** Gives the names that a statement declares, each with whether a function or class takes it. */
function declaredBy(statement) {
  const node = statement?.declaration ?? statement;
  if (node?.type !== "VariableDeclaration") {
    return node?.type.endsWith("Declaration") && node.id?.name ? [[node.id.name, true]] : [];
  }
  return node.declarations.flatMap(({ id, init }) => {
    const keepsName = isFunction(init) || init?.type === "ClassExpression";
    return namesIn(id).map((name) => [name, keepsName]);
  });
}

/** Gives the `var` statements that are hoisted out of this node. */
function varsIn(node) {
  if (node.kind === "var") return [node];
  const holdsStatements = (child) => /(Statement|Clause|Case|VariableDeclaration)$/.test(child.type);
  return childrenOf(node).filter(holdsStatements).flatMap(varsIn);
}

function declareAll(scope, statements, { keepsNames = false } = {}) {
  for (const [name, keepsName] of statements.flatMap(declaredBy)) {
    scope.declare(name, { keepsName: keepsName || keepsNames });
  }
  for (const statement of statements) scope.noteStores(statement);
}

function blockScope(node, parent) {
  const scope = new Scope(parent);
  for (const name of namesIn(node.param)) scope.declare(name);
  const inCases = node.cases?.flatMap(({ consequent }) => consequent);
  const statements = inCases ?? (Array.isArray(node.body) ? node.body : [node.init ?? node.left]);
  const isLexical = (statement) => statement && statement.kind !== "var";
  declareAll(scope, BODIES.test(node.type) ? varsIn(node) : []);
  declareAll(scope, statements.filter(isLexical));
  return scope;
}

function functionScope(node, parent, options) {
  const scope = new Scope(parent);
  for (const name of node.params.flatMap(namesIn)) scope.declare(name);
  if (node.body.type === "BlockStatement") {
    declareAll(scope, [...node.body.body, ...varsIn(node.body)], options);
  }
  return scope;
}

/** Gives the name of a property or a method, unless it is computed. */
function keyOf({ key, computed }) {
  if (!key || computed) return undefined;
  return key.type === "PrivateName" ? `#${key.id.name}` : String(key.name ?? key.value);
}

/** Gives the types that decorators see, and what each name in them refers to. */
function signatureOf({ signature = [] }, scope) {
  const names = signature.flatMap((type) => type?.match(/[\p{ID_Continue}$]+/gu) ?? []);
  return [...signature, ...names.map((name) => scope.meaningOf(name))];
}

/** Hashes code that belongs to one piece. */
class Hasher {
  #words = [];
  #mutants = [];
  /** The piece that a write here counts for. */
  #writer;

  /** `cuts` gives the piece for a function, where that is not an ordinary one. */
  constructor(piece, cuts = () => undefined) {
    this.piece = piece;
    this.#writer = piece;
    this.cuts = cuts;
  }

  /** Gives the hash of all that was added, and notes the changes of the mutants in it. */
  finish() {
    const hash = hashOf(this.#words);
    for (const [id, change] of this.#mutants) this.piece.changes.set(id, hashOf(hash, change));
    return hash;
  }

  word(...words) {
    this.#words.push(...words);
    return this;
  }

  add(node, scope, label = "function") {
    if (!isNode(node)) return this.word(typeof node === "bigint" ? `${node}n` : node);
    this.addMutants(node, scope);
    if (isFunction(node)) return this.#addFunction(node, scope, label);
    const isInAFunction = this.piece.depth !== undefined;
    if (isInAFunction) {
      this.#writer.writes ||= writesOutside(node, scope, this.piece);
      this.#writer.mayWrite ||= mayWriteOutside(node, scope);
    }
    if (/^(JSX)?Identifier$/.test(node.type)) this.word(scope.meaningOf(node.name));
    const isBranch = isInAFunction && scope.splitsBranches && node.type === "BlockStatement" && node.loc;
    if (isBranch) return this.#addBranch(node, blockScope(node, scope));
    const isScope = BLOCKS.test(node.type) || BODIES.test(node.type);
    return this.addKeys(node, isScope ? blockScope(node, scope) : scope);
  }

  /** Its code stays in the function's hash. Its piece only shows whether it ran. */
  #addBranch(block, scope) {
    const around = this.#writer;
    const branch = new Piece("(branch)", { type: "Branch", loc: block.loc, entry: { start: block.start + 1 } });
    this.#writer = Object.assign(branch, { hash: "branch", acts: false, isBranch: true });
    this.addKeys(block, scope);
    this.#writer = around;
    if (branch.writes || branch.mayWrite) this.piece.inner.push(branch);
    return this;
  }

  /** Adds a node's own type, and what it holds but for some keys. */
  addKeys(node, scope, skipped = []) {
    this.word(node.type, ...signatureOf(node, scope));
    const label = keyOf(node) ?? node.id?.name ?? node.left?.property?.name;
    for (const key of keysOf(node)) {
      const value = node[key];
      const isAbsent = value === false || (value ?? []).length === 0;
      const isResolved = key === "name" && node.type === "Identifier";
      if ((isAbsent && value !== "") || isResolved || skipped.includes(key)) continue;
      this.word(key);
      if (WORDS.has(key) && !node.computed) this.word(keyOf({ key: value }));
      else for (const item of [value].flat()) this.add(item, scope, label);
    }
    return this.word(")");
  }

  addMutants({ mutants = [] }, scope) {
    for (const { id, code } of mutants) {
      const replaced = new Piece();
      const hasher = new Hasher(replaced);
      for (const node of code) hasher.add(node, scope);
      this.piece.copies.push(...replaced.inner);
      this.#mutants.push([id, [this.#words.length, hasher.finish()]]);
    }
    return this;
  }

  /** A method's name and decorators run with the class. All else runs when it is called. */
  #addFunction(node, scope, label) {
    const name = keyOf(node) ?? node.id?.name;
    this.word("function", name, node.kind, node.static, ...signatureOf(node, scope));
    const decorators = [node, ...node.params].flatMap((each) => {
      return [...(each.decorators ?? []), ...(each.parameter?.decorators ?? []), "of"];
    });
    if (decorators.some(isNode)) for (const item of decorators) this.add(item, scope);
    if (node.computed) this.add(node.key, scope);
    const piece = this.cuts(node, scope) ?? functionPiece(node, scope);
    piece.label = name ?? label;
    this.piece.inner.push(piece);
    return this;
  }
}

function assignedBy(node) {
  const isAssignment = /^(Assignment|Update)Expression$/.test(node.type) || node.operator === "delete";
  return isAssignment ? (node.left ?? node.argument) : undefined;
}

/** Gives the object whose method starts a chain of calls, if a statement drops the chain's value. */
function calledForEffect({ type, expression }) {
  let node = expression?.type === "AwaitExpression" ? expression.argument : expression;
  if (type !== "ExpressionStatement" || !node.callee) return undefined;
  let first;
  for (; node.callee ?? node.object; node = node.callee ?? node.object) first = node.callee ?? first;
  return first.object;
}

function rootOf(node) {
  return node.object ? rootOf(node.object) : node;
}

/** Says whether a node assigns to what is not its function's own, or calls that for its effect. */
function writesOutside(node, scope, { depth, node: owner }) {
  const target = assignedBy(node) ?? calledForEffect(node);
  if (!target) return false;
  const root = rootOf(target);
  if (/^(ThisExpression|Super)$/.test(root.type)) return owner.kind !== "constructor";
  return !REPORTERS.has(root.name) && scope.holderOf(root.name).depth < depth;
}

/** Says whether a node calls a module's store, or sets a property of something that it was given. */
function mayWriteOutside(node, scope) {
  const assigned = assignedBy(node)?.object;
  const target = assigned ?? node.callee?.object;
  const name = target && rootOf(target).name;
  if (!name) return false;
  const holder = scope.holderOf(name);
  return assigned ? !holder.stores.has(name) : !holder.parent && holder.stores.has(name);
}

/** Gives the parts of a parameter that may throw: a pattern that gets nothing, or a default that runs code. */
function throwingPartsOf(node, scope) {
  const { type, left, right, properties, elements } = node?.parameter ?? node ?? {};
  if (type === "AssignmentPattern") {
    const parts = throwingPartsOf(left, scope);
    if (runsCode(right)) parts.push(new Hasher(new Piece()).add(right, scope).finish());
    return parts.length > 0 ? ["=", parts] : [];
  }
  if (!properties && !elements) return [];
  const inner = (properties ?? elements).map((each, index) => {
    return [each?.key ? keyOf(each) : index, throwingPartsOf(each?.value ?? each, scope)];
  });
  return [type, inner.filter(([, parts]) => parts.length > 0)];
}

function runsCode(node) {
  return !isFunction(node) && (Boolean(node.callee ?? node.object) || childrenOf(node).some(runsCode));
}

/** Starts on a function's own hash. The caller adds the statements of a block. */
function openFunction(node, outer, options) {
  const piece = new Piece("function", node);
  const scope = functionScope(node, outer, options);
  piece.depth = scope.depth;
  const throwing = node.params.map((each, index) => [index, throwingPartsOf(each, scope)]);
  piece.earlyEnds = throwing.filter(([, parts]) => parts.length > 0);
  if (node.generator) piece.earlyEnds.push("generator");
  const hasher = new Hasher(piece).addKeys(node, scope, ["body", "key", "id", "decorators"]);
  if (node.body.type !== "BlockStatement") {
    hasher.add(node.body, scope);
    return { piece, scope, hasher, statements: [] };
  }
  hasher.addMutants(node.body, scope).addKeys(node.body, scope, ["body"]);
  return { piece, scope, hasher, statements: node.body.body };
}

function functionPiece(node, outer) {
  const { piece, scope, hasher, statements } = openFunction(node, outer);
  for (const statement of statements) hasher.add(statement, scope);
  piece.hash = hasher.finish();
  return piece;
}

module.exports = {
  ...{ Hasher, Piece, Scope },
  ...{ declaredBy, functionPiece, hashOf, keyOf, namesIn, openFunction, varsIn },
};
