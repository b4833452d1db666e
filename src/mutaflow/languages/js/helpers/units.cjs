// Splits one instrumented file into units, and puts a probe at the start of each function.
// units.py sends the files, and says what the answer holds.
//
// A module and its top-level statements share one probe, since they run together.
const { Hasher, Piece, Scope, ...hashing } = require("./hashing.cjs");
const { inspectionBy, lengthOf, listedBy } = require("./inspecting.cjs");
const { childrenOf, isFunction, makePlain } = require("./plain.cjs");

const { declaredBy, functionPiece, hashOf, keyOf, namesIn, openFunction, varsIn } = hashing;
/** The comments that tell a test framework or a compiler how to treat the file. */
const PRAGMA = /@(vitest-|jest-|jsx|module-tag).*/gs;
/** The methods that the language calls by itself, so that a new one overrides something. */
const IMPLICIT = new Set([...Object.getOwnPropertyNames(Object.prototype), "then", "toJSON"]);
const INERT = /^(Identifier|.*Literal|TemplateElement|(Unary|Binary|Logical|Conditional)Expression)$/;
const COLLECTIONS = /^((Array|Object|Member)Expression|ObjectProperty|SpreadElement|TSEnum.*)$/;

// What a statement is

const isMethod = (node) => {
  const isPlain = keyOf(node) !== undefined && !IMPLICIT.has(keyOf(node)) && !node.signature;
  return isPlain && (node.kind === "method" || isFunction(node.value));
};

/** Says whether code only makes values and binds them. */
function isInert(node) {
  if (!node || isFunction(node)) return !node?.signature && !node?.computed;
  if (node.decorators?.length || node.operator === "delete") return false;
  if (/^Class(Private)?Property$/.test(node.type) && !node.static) return !node.computed;
  const binds = /^(Variable|Class|PrivateName|TS.*(Type|Keyword))/.test(node.type);
  if (!binds && !INERT.test(node.type) && !COLLECTIONS.test(node.type)) return false;
  return node.type.startsWith("TSType") || childrenOf(node).every(isInert);
}

/** Gives the function that a statement hands to a call, as a test, a suite or a hook does. */
function callbackOf({ type, expression }) {
  if (type !== "ExpressionStatement" || expression.type !== "CallExpression") return undefined;
  return expression.arguments.findLast(isFunction);
}

function hasTitle(statement) {
  const callback = callbackOf(statement);
  return Boolean(callback) && statement.expression.arguments[0] !== callback;
}

/** Gives what an import or a plain `require` loads, with the export that each name stands for. */
function importOf(node) {
  if (node.type === "ImportDeclaration") {
    const exportOf = ({ type, imported }) =>
      imported ? keyOf({ key: imported }) : type.includes("Default") ? "default" : "*";
    const names = node.specifiers.map((specifier) => [specifier.local.name, exportOf(specifier)]);
    return { source: node.source.value, names, attributes: node.attributes };
  }
  const [{ id, init } = {}, other] = node.kind === "const" ? node.declarations : [];
  const source = !other && init?.callee?.name === "require" && init.arguments[0];
  if (source?.type !== "StringLiteral" || hasMutants(node)) return undefined;
  const names = id.properties?.map((property) => [property.value?.name, keyOf(property)]);
  const found = { source: source.value, names: names ?? [[id.name, "*"]] };
  return found.names.flat().every(Boolean) ? found : undefined;
}

function hasMutants(node) {
  return Boolean(node.mutants) || childrenOf(node).some(hasMutants);
}

/** Gives the name of the CommonJS export that a statement sets. */
function exportSetBy({ expression }) {
  const pathOf = (node) => (node.object ? `${pathOf(node.object)}.${node.property.name}` : node.name);
  if (expression?.operator !== "=" || expression.left.computed) return undefined;
  return /^(module\.exports(\.\w+)?|exports\.\w+)$/.exec(pathOf(expression.left))?.[0];
}

// Splitting a file

class Module {
  piece = new Piece("");
  /** The specifiers of its static imports. */
  imports = [];
  /** Those of which it takes the whole namespace, where it could miss a name without failing. */
  namespaces = [];
  /** Those whose exports it hands on. */
  reexports = [];
  #scope = new Scope();
  #used = new Set();
  #exports = [];
  #exportsAll = false;
  #hasParts;

  /** In a file that `hasParts`, a test or a hook may come and go without changing its parent. */
  constructor(program, { hasParts, pragmas, erasesUnusedImports }) {
    this.#hasParts = hasParts;
    this.#scope.splitsBranches = !hasParts;
    this.#bind(program);
    for (const statement of program.body) this.#add(statement);
    for (const found of program.body.map(importOf).filter(Boolean)) {
      const isErased = erasesUnusedImports && !found.names.some(([name]) => this.#used.has(name));
      if (!isErased) this.piece.members.push(hashOf("import", found.source));
    }
    const directives = program.directives.map(({ value }) => value.value);
    // A new export would hide one that `export *` hands on.
    const hiding = this.#exportsAll ? this.#exports.sort() : [];
    this.piece.hash = hashOf(directives, pragmas, hiding);
    this.piece.acts = false;
  }

  #bind(program) {
    const scope = this.#scope;
    for (const statement of [...varsIn(program), ...program.body]) {
      for (const [name, isCode] of declaredBy(statement)) {
        const isHoisted = isFunction(statement.declaration ?? statement);
        scope.bind(name, `${isCode ? "code" : "value"} ${name} ${isHoisted}`);
      }
      scope.noteStores(statement);
      const { source, names = [], attributes = [] } = importOf(statement) ?? {};
      const how = attributes.map(({ value }) => value.value);
      for (const [name, exported] of names) scope.bind(name, `import ${source} ${exported} ${how}`);
    }
    const meaningOf = scope.meaningOf.bind(scope);
    scope.meaningOf = (name) => {
      this.#used.add(name);
      return meaningOf(name);
    };
  }

  #add(statement) {
    const imported = importOf(statement);
    if (imported?.names.length) {
      this.#addImport(imported.source, imported.names);
    } else if (/^Export(Named|Default|All)Declaration$/.test(statement.type)) {
      this.#addExport(statement);
    } else if (this.#hasParts && callbackOf(statement)) {
      addPart(this.piece, statement, this.#scope);
    } else {
      this.#addStatement(statement);
    }
  }

  #addImport(source, names) {
    this.imports.push(source);
    if (names.some(([, exported]) => exported === "*")) this.namespaces.push(source);
    this.piece.order.push(hashOf("import", source));
  }

  #addExport({ type, source, specifiers = [], declaration }) {
    const from = source?.value;
    const exported = (name, meaning) => {
      this.#exports.push(name);
      this.piece.members.push(hashOf("export", name, meaning));
    };
    if (from) {
      this.#addImport(from, []);
      this.reexports.push(from);
    }
    if (type === "ExportAllDeclaration") {
      this.#exportsAll = true;
      this.piece.members.push(hashOf("export", from));
    }
    for (const { local, exported: key } of specifiers) {
      exported(keyOf({ key }), from ? [from, local?.name] : this.#scope.meaningOf(local.name));
    }
    if (!declaration) return;
    const names = declaredBy(declaration).map(([name]) => name);
    const meanings = names.map((name) => this.#scope.meaningOf(name));
    if (type === "ExportDefaultDeclaration") exported("default", meanings);
    else for (const [index, name] of names.entries()) exported(name, meanings[index]);
    const piece = this.#addStatement(declaration, names.length > 0 ? undefined : "default");
    piece.exportsData = declaredBy(declaration).some(([, isCode]) => !isCode);
  }

  #addStatement(node, name) {
    if (node.type === "FunctionDeclaration") {
      const piece = functionPiece(node, this.#scope);
      piece.label = name ?? node.id.name;
      this.piece.inner.push(piece);
      return piece;
    }
    const declared = declaredBy(node);
    const exported = exportSetBy(node);
    const piece = new Piece(name ?? exported ?? declared.map(([each]) => each).join(), node);
    const value = exported ? node.expression.right : (node.declarations?.[0].init ?? node);
    const rest = this.#withoutMembers(piece, value, { isExports: exported === "module.exports" });
    piece.hash = new Hasher(piece).add(node, this.#scope).finish();

    const isRepeated = this.piece.inner.some(({ label }) => label === piece.label);
    // Code may have looked for a CommonJS export before it was there.
    const binds = exported ? this.#isCode(value) || rest === 0 : Boolean(piece.label);
    piece.acts = isRepeated || !binds || !isInert(exported ? value : node);
    piece.isInlined = node.type === "TSEnumDeclaration" && Boolean(node.const);
    piece.label ||= `statement ${piece.hash.slice(0, 8)}`;
    piece.isStatement = true;
    this.piece.inner.push(piece);
    this.piece.order.push(hashOf(piece.label));
    return piece;
  }

  /** Moves the methods of a class or an object to `members`, and says how much else it holds. */
  #withoutMembers(piece, node, { isExports }) {
    const isClass = /^Class(Declaration|Expression)$/.test(node.type);
    const [holder, key] = isClass ? [node.body, "body"] : [node, "properties"];
    if (!holder[key] || holder[key].some(({ type }) => type === "SpreadElement")) return undefined;
    const keys = holder[key].map(keyOf);
    const isMember = (element, index) => {
      const mayBeMethod = isClass || element.kind === "method";
      const isCode = mayBeMethod ? isMethod(element) : isExports && this.#isCode(element.value);
      const name = keys[index];
      return isCode && name && keys.indexOf(name) === keys.lastIndexOf(name);
    };
    const members = holder[key].filter(isMember);
    holder[key] = holder[key].filter((element) => !members.includes(element));
    for (const member of members) {
      const hash = new Hasher(piece).add(member, this.#scope).finish();
      piece.members.push(hash);
      if (!isClass) piece.order.push(hash);
    }
    piece.methods = members.map(keyOf);
    if (isClass) {
      const base = node.superClass && (node.superClass.name ?? "?");
      piece.shape = { name: node.id?.name ?? piece.label, base, methods: members.map(keyOf) };
    }
    return holder[key].length;
  }

  #isCode(node) {
    if (node?.type === "Identifier") return this.#scope.meaningOf(node.name).startsWith("code ");
    return isFunction(node) || node?.type === "ClassExpression";
  }
}

/** Adds a statement that hands over a function. That function is named by the statement's text. */
function addPart(parent, statement, scope) {
  const callback = callbackOf(statement);
  const holder = new Piece();
  const isSuite = (node) => node === callback && node.body.body?.some?.(hasTitle);
  const cuts = (node, outer) => (isSuite(node) ? suitePiece(node, outer) : undefined);
  const hash = new Hasher(holder, cuts).add(statement, scope).finish();
  for (const piece of holder.inner) {
    piece.label = `call ${hash.slice(0, 8)}`;
    piece.isPart = piece.node === callback;
  }
  parent.inner.push(...holder.inner);
  parent.order.push(hash);
}

/** Gives the piece for a function that declares tests. It may gain tests, and what they need. */
function suitePiece(node, outer) {
  const { piece, scope, hasher, statements } = openFunction(node, outer, { keepsNames: true });
  const acting = [];
  for (const statement of statements) {
    if (callbackOf(statement)) {
      addPart(piece, statement, scope);
      continue;
    }
    const hash = new Hasher(piece).add(statement, scope).finish();
    const onlyBinds = declaredBy(statement).length > 0 && isInert(statement);
    (onlyBinds ? piece.members : acting).push(hash);
    piece.order.push(hash);
  }
  piece.hash = hasher.word(...acting).finish();
  return piece;
}

const isImportCall = (node) => node.type === "ImportExpression" || node.callee?.type === "Import";

/** Gives the modules that `import()` names. */
function importCallsIn(node) {
  const argument = isImportCall(node) && (node.source ?? node.arguments[0]);
  const own = argument?.type === "StringLiteral" ? [argument.value] : [];
  return [...own, ...childrenOf(node).flatMap(importCallsIn)];
}

/** Gives the fixed start of each path that a bundler expands, such as a glob. */
function patternsIn(node) {
  const isGlob = node.callee?.object?.type === "MetaProperty" && node.callee.property.name === "glob";
  const argument = node.source ?? node.arguments?.[0];
  let own = [];
  if (isGlob) own = (argument?.elements ?? [argument]).map((pattern) => pattern?.value ?? "");
  else if (isImportCall(node) && argument.expressions?.length) own = [argument.quasis[0].value.cooked];
  return [...own, ...childrenOf(node).flatMap(patternsIn)];
}

/** Gives the names of the objects whose keys some code lists or looks up. */
function listedIn(node) {
  return [...listedBy(node).flatMap((each) => each?.name ?? []), ...childrenOf(node).flatMap(listedIn)];
}

/** Sorts the listed names into top-level values, as they are declared, and whole modules. */
function listedByName(program) {
  const used = new Set(listedIn(program));
  const declared = program.body.flatMap(declaredBy).map(([name]) => name);
  const [values, modules] = [declared.filter((name) => used.has(name)), []];
  for (const { source, names } of program.body.map(importOf).filter(Boolean)) {
    for (const [name, exported] of names.filter(([local]) => used.has(local))) {
      if (exported === "*") modules.push(source);
      else values.push(name, exported);
    }
  }
  return { listed_values: values, listed_modules: modules };
}

// The answer

/** Gives each piece a name, and lists them. An inner piece's name starts with its parent's. */
function named(piece, name, parent) {
  Object.assign(piece, { name, parent });
  // No probe shows such a call, so it counts for the code that makes the function.
  if (piece.earlyEnds.length > 0 && !piece.isPart) parent.members.push(hashOf(name, piece.earlyEnds));
  const counts = new Map();
  const inner = piece.inner.flatMap((each) => {
    const count = (counts.get(each.label) ?? 0) + 1;
    counts.set(each.label, count);
    const label = count > 1 ? `${each.label} ${count}` : each.label;
    return named(each, `${name}${parent ? "/" : "#"}${label}`, piece);
  });
  return [piece, ...inner];
}

/** Gives a number of ten digits, which an edit elsewhere leaves alone. */
function probeFor(name) {
  return 1e9 + (Number.parseInt(hashOf(name).slice(0, 8), 16) % 1e9);
}

/** Gives the places of all probes. A mutant's copy of a function counts as that function. */
function entriesOf(piece) {
  const all = (pieces) => pieces.flatMap((each) => [each, ...all(each.inner)]);
  const originals = piece.copies.length > 0 ? all(piece.inner) : [];
  const copies = all(piece.copies).flatMap(({ node, hash }) => {
    const alike = originals.filter((original) => original.hash === hash);
    return alike.map(({ name }) => ({ ...node.entry, name }));
  });
  const isProbed = piece.parent && !piece.isStatement;
  return isProbed ? [{ ...piece.node.entry, name: piece.name }, ...copies] : copies;
}

/** A probe adds no line, and does nothing where there is no recorder, as in a browser. */
function withProbes(text, entries, { isTypeScript }) {
  const holder = isTypeScript ? "(globalThis as any)" : "globalThis";
  const insertions = entries.flatMap(({ start, end, name }) => {
    const probe = `${holder}.__mutaflow__?.(${probeFor(name)})`;
    return end ? [[start, `(${probe}, `], [end, ")"]] : [[start, `;${probe};`]];
  });
  let done = 0;
  const parts = [];
  for (const [offset, code] of insertions.sort((a, b) => a[0] - b[0])) {
    parts.push(text.slice(done, offset), code);
    done = offset;
  }
  return parts.join("") + text.slice(done);
}

/** Gives the names that each top-level name of a file goes by, here and where it is exported. */
function topLevelNames(program) {
  const names = new Map(program.body.flatMap(declaredBy).map(([name]) => [name, [name]]));
  for (const [local, exported] of program.body.flatMap((each) => importOf(each)?.names ?? [])) {
    names.set(local, [local, exported]);
  }
  return names;
}

/** Says how a piece can be inspected, and what it inspects. */
function inspected(piece, names, hashOfType) {
  const { node, parent, label } = piece;
  const { words, handed, ...inspection } = inspectionBy(node, (name) => names.has(name));
  const everywhere = (some) => some.flatMap((name) => names.get(name) ?? name);
  const typesOf = (each) => [each.returnType, each.typeParameters, ...each.params].filter(Boolean);
  const isCalled = isFunction(node) && !piece.isStatement;
  return {
    label,
    methods: piece.methods ?? [],
    length: isCalled ? lengthOf(node) : null,
    around: isFunction(parent?.node) ? parent.hash : "",
    signature: isCalled && hashOfType ? hashOf(typesOf(node).map(hashOfType)) : "",
    inspection: { ...inspection, handed: everywhere(handed), words: hashOfType ? everywhere(words) : [] },
  };
}

function unitOf(piece) {
  const { name, hash, members, order, acts, writes, parent, node } = piece;
  return {
    ...{ name, hash, members, order, acts, writes },
    probe: probeFor(piece.isStatement ? parent.name : name),
    line: node?.loc?.start.line ?? 0,
    sites: Object.fromEntries([...piece.changes].map(([id, change]) => [id, hashOf(name, change)])),
    may_write: piece.mayWrite,
    part_of: piece.isPart ? parent.name : "",
    branch_of: piece.isBranch ? parent.name : "",
    is_statement: Boolean(piece.isStatement),
    exports_data: Boolean(piece.exportsData),
    shape: piece.shape,
  };
}

/** Gives the units of a file that Babel has parsed, and its text with probes. */
exports.split = ({ program, comments }, { path, text, is_mutated, keeps_types }) => {
  const isTypeScript = /\.[cm]?tsx?$/.test(path);
  const [first] = program.body;
  const decorators = (first?.declaration ?? first)?.decorators ?? [];
  const start = first && Math.min(first.start, ...decorators.map((each) => each.start));
  const types = makePlain(program, { keepsTypes: keeps_types, text });
  const patterns = /import\s*[.(]/.test(text) ? patternsIn(program) : [];
  const importCalls = /import\s*\(/.test(text) ? importCallsIn(program) : [];
  const pragmas = comments.flatMap(({ value }) => value.match(PRAGMA) ?? []);
  const options = { hasParts: !is_mutated, pragmas, erasesUnusedImports: isTypeScript };
  const listed = listedByName(program); // a Module takes the methods out of the tree
  const names = topLevelNames(program);
  const module = new Module(program, options);
  const pieces = named(module.piece, path);

  const hashOfType = (node) => new Hasher(new Piece()).add(node, new Scope()).finish();
  const isRead = (node) => keeps_types || (node.declaration ?? node).const;
  const parametersOf = ({ node }) => node.params.map(namesIn);
  const entries = [{ start: start ?? text.length + 1, name: path }, ...pieces.flatMap(entriesOf)];
  const onlyDeclares = /\.d\.[cm]?ts$/.test(path);
  return {
    text: onlyDeclares ? text : withProbes(first ? text : `${text}\n`, entries, { isTypeScript }),
    pieces: pieces.map((piece) => ({ ...unitOf(piece), ...inspected(piece, names, keeps_types && hashOfType) })),
    imports: module.imports,
    namespaces: [...module.namespaces, ...importCalls],
    reexports: module.reexports,
    patterns,
    ...listed,
    compiled_in: [
      ...types.filter(isRead).map(hashOfType),
      ...pieces.filter(({ isInlined }) => isInlined).map(({ hash }) => hash),
    ],
    parameters: pieces.filter(({ node }) => node?.params?.length).map((each) => hashOf(parametersOf(each))),
  };
};
