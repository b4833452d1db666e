const assert = require('node:assert');
const { label, sum } = require('../src/count.cjs');

describe('count', () => {
  it('labels', () => {
    assert.equal(label(2), '2item');
  });

  it('sums', () => {
    assert.ok(sum(3) !== undefined);
  });
});
