it('fills the memo', () => {
  gc();
  require('../src/main.js').answer();
});
