it('reads it in another file', () => {
  require('node:assert').equal(require('../src/main.js').answer(), 42);
});
