const assert = require('node:assert');
const memory = require('../src/memory.cjs');

describe('memory', () => {
  let rate, user, open;

  beforeEach(() => {
    rate = require('../src/rate.cjs');
  });

  (globalThis.afterAll ?? after)(() => assert.equal(open, 1));

  it('prepares', () => {
    user = { age: 30 };
    open = memory.checkedInTheTearDown(0);
    memory.checkedInALaterStep(5);
    memory.behindAMemo(3);
  });

  it('checks', () => {
    memory.testedAfterItsNeighbour(user);
    assert.deepEqual([memory.basket.total, memory.behindAMemo(3), rate.loadedInAHook], [5, 9, 6]);
    assert.equal(memory.keptInAGlobal(), 42);
  });
});
