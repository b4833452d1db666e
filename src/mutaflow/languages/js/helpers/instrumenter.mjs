// Stock StrykerJS 9 or 10, kept up, for the first two of its four steps: reading and instrumenting.
// Usage: node instrumenter.mjs FOLDER, in the project's folder. FOLDER is @stryker-mutator/core.
//
// Stryker's own classes read the options, load the plug-ins, find the files and rewrite them.
// Each file is instrumented by itself, so an edit costs only that file.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import answering from "./answering.cjs";

const core = process.argv[2];
const fromCore = (path) => import(pathToFileURL(join(core, "dist/src", path)));
const dependency = (name) => import(pathToFileURL(createRequire(join(core, "package.json")).resolve(name)));

const [injection, instrumenting, preparing, preprocessing, logging, { coreTokens }] = await Promise.all([
  dependency("typed-inject"),
  dependency("@stryker-mutator/instrumenter"),
  fromCore("process/1-prepare-executor.js"),
  fromCore("sandbox/disable-type-checks-preprocessor.js"),
  fromCore("logging/index.js"),
  fromCore("di/index.js"),
]);

/** Gives the mutants and the rewritten files, or neither if Stryker's classes fail. */
async function instrument({ options_file, memory }) {
  const root = injection.createInjector();
  let log = "";
  const write = (text) => {
    log += text;
  };
  try {
    const injector = await prepare(root, options_file, { write });
    const project = injector.resolve(coreTokens.project);
    const mutants = await addMutants(injector, project, memory);
    await disableTypeChecks(injector, project, memory);
    const changed = [...project.files.values()].filter(({ hasChanges }) => hasChanges);
    const files = await Promise.all(changed.map(async (file) => [file.name, await file.readContent()]));
    return { mutants, files: Object.fromEntries(files), log };
  } catch (error) {
    return { log: `${log}${inspect(error)}\n` };
  } finally {
    await root.dispose();
  }
}

function prepare(root, optionsFile, output) {
  const { logLevel, allowConsoleColors } = JSON.parse(readFileSync(optionsFile, "utf8"));
  const cliOptions = { configFile: optionsFile, logLevel, allowConsoleColors };
  const withSink = root.provideValue(coreTokens.loggingSink, new logging.LoggingBackend(output));
  const injector = logging.provideLogging(withSink).provideValue(coreTokens.reporterOverride, undefined);
  return injector.injectClass(preparing.PrepareExecutor).execute({ cliOptions });
}

async function addMutants(injector, project, memory) {
  const { ignorers: names, mutator } = injector.resolve("options");
  const ignorers = names.map((name) => injector.resolve(coreTokens.pluginCreator).create("Ignore", name));
  const all = [];
  for (const file of project.filesToMutate.values()) {
    const source = await file.toInstrumenterFile();
    const compute = () => instrumenterFor(injector, file.name).instrument([source], { ignorers, ...mutator });
    const { files, mutants } = await answering.remembered(memory, file.name, [source, names, mutator], compute);
    file.setContent(files[0].content);
    all.push(mutants);
  }
  return all.flat();
}

/**
 * Stryker numbers its mutants through all files, so one new mutant would change every later file.
 * This instrumenter numbers those of one file, after a hash of its path.
 */
function instrumenterFor(injector, file) {
  const prefix = answering.hashOf(relative(".", file).split(sep)).slice(0, 10);
  const instrumenter = injector.injectFunction(instrumenting.createInstrumenter);
  const transform = instrumenter._transform.bind(instrumenter);
  instrumenter._transform = (tree, collector, context) => {
    const collect = collector.collect.bind(collector);
    collector.collect = (...args) => {
      const mutant = collect(...args);
      return Object.assign(mutant, { id: `m${prefix}_${mutant.id}` });
    };
    return transform(tree, collector, context);
  };
  return instrumenter;
}

function disableTypeChecks(injector, project, memory) {
  const disable = (file, options) =>
    answering.remembered(memory, [file.name, "unchecked"], [file, options], () =>
      instrumenting.disableTypeChecks(file, options),
    );
  const withHelper = injector.provideValue(coreTokens.disableTypeChecksHelper, disable);
  return withHelper.injectClass(preprocessing.DisableTypeChecksPreprocessor).preprocess(project);
}

await answering.answer({ instrument });
