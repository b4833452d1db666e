it('computes', () => {
  require('node:assert').equal(require('../src/add.js').add(2, 3), 5);
});
