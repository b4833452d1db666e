// Does what Stryker's extension for VS Code (0.5.2) does, and checks each message with the protocol's schemas.
// Usage: node extension.mjs FOLDER FILE OLD NEW. It opens the folder, edits the file, and prints what the editor shows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ConfigureResult, DiscoverResult, MutationTestResult } from 'mutation-server-protocol';
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from 'vscode-jsonrpc/node';

const [folder, file, oldText, newText] = process.argv.slice(2);
const settings = JSON.parse(readFileSync(path.join(folder, '.vscode/settings.json'), 'utf8'));
const program = path.resolve(folder, settings['strykerMutator.server.path']);
const server = spawn(program, settings['strykerMutator.server.args'], { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] });
const connection = createMessageConnection(new StreamMessageReader(server.stdout), new StreamMessageWriter(server.stdin));
const progress = [];
connection.onNotification('reportMutationTestProgress', (params) => progress.push(params));
connection.onError(([error]) => {
  throw error;
});
connection.listen();

const ask = async (method, params, schema) => schema.parse(await connection.sendRequest(method, params));
const place = ({ start, end }) => `${start.line}:${start.column}-${end.line}:${end.column}`;

/** The extension knows a mutant by these fields, and not by its id. */
function items(result) {
  const ofFile = ([name, { mutants }]) =>
    mutants.map((one) => [`${name} ${one.mutatorName}(${place(one.location)}) (${one.replacement})`, one.status ?? null]);
  return Object.fromEntries(Object.entries(result.files).flatMap(ofFile));
}

const { version } = await ask('configure', { configFilePath: undefined }, ConfigureResult);
const opened = await ask('discover', {}, DiscoverResult);

const absolute = path.join(folder, file);
writeFileSync(absolute, readFileSync(absolute, 'utf8').replace(oldText, newText));
const saved = await ask('discover', { files: [{ path: absolute }] }, DiscoverResult);

const range = saved.files[file].mutants.at(-1).location;
const one = await ask('mutationTest', { files: [{ path: file, range }] }, MutationTestResult);
const all = await ask('mutationTest', { files: [{ path: `${path.posix.dirname(file)}/` }] }, MutationTestResult);

server.kill();
await once(server, 'exit');
connection.dispose();
const streamed = Object.assign({}, ...progress.map((params) => items(MutationTestResult.parse(params))));
console.log(JSON.stringify({ version, opened: items(opened), saved: items(saved), one: items(one), all: items(all), streamed }));
