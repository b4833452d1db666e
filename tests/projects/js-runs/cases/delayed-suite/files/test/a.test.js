setTimeout(() => {
  it('computes', function () {
    this.timeout(60_000);
    require('node:assert').equal(require('../src/fib.js')(32), 2178309);
  });
  run();
}, 10);
