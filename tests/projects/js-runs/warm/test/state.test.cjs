const assert = require("node:assert");
const holder = require("ms");
const state = require("../src/state.cjs");

it("starts with an empty package", () => {
  holder.names ??= new Set();
  state.clearsAPackage(holder.names);
  const { size } = holder.names;
  holder.names.add("left");
  assert.equal(size, 0);
});

it("fills a package", () => {
  state.fillsAPackage(holder);
  assert.equal(holder.filled, 1);
});

it("starts with no global", () => {
  state.clearsAGlobal();
  const { left } = globalThis;
  globalThis.left = 1;
  assert.equal(left, undefined);
});

it("fills a global", () => {
  state.fillsAGlobal();
  assert.equal(globalThis.filled, 1);
});

it("leaves a timer and a listener", () => {
  setInterval(() => {}, 60_000).unref?.();
  process.on("warning", () => {});
  let said;
  state.answers({ end: (text) => (said = text) });
  assert.equal(said, "hello");
});

if (globalThis.document) {
  it("starts with an empty page", () => {
    state.clearsThePage(document.body);
    assert.equal(document.body.textContent + (Element.prototype.left ?? ""), "");
    Element.prototype.left = "left";
    state.fillsThePage(document.body);
    assert.equal(document.body.textContent, "hello");
  });
}
