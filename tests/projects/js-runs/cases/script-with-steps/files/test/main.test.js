const { next } = require('../src/main.js');

test('next', () => {
  gc();
  expect(next(fromThePreset + fromTheSetUp)).toBe(4);
});
