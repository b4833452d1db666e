setTimeout(() => {
  it('computes', function () {
    this.timeout(60_000);
    require('node:assert').equal(require('../src/fib.js')(30), 832040);
  });
  run();
}, 10);
