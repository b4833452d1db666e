export const next = (x) => x + 1;
export const viaSerializer = (expect, serializer) => expect.addSnapshotSerializer(serializer);
export const viaStream = (columns) => Object.assign(process.stdout, columns);
export const viaModuleOfNode = (http, most) => Reflect.set(http.globalAgent, most.name, most.value);
export const viaTimeline = (name) => performance.mark(name);
