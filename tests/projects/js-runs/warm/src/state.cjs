exports.clearsAPackage = (names) => names.clear();
exports.fillsAPackage = (holder) => Object.assign(holder, { filled: 1 });
exports.clearsAGlobal = () => Reflect.deleteProperty(globalThis, "left");
exports.fillsAGlobal = () => Object.assign(globalThis, { filled: 1 });
exports.answers = (response) => response.end("hello");
exports.clearsThePage = (body) => body.replaceChildren();
exports.fillsThePage = (body) => body.append("hello");
