import { test, expect } from 'vitest';

const path = new URL(['..', 'src', 'half.js'].join('/'), import.meta.url).pathname;
const { half } = await import(path);

test('half', () => {
  expect(half(8)).toBe(4);
});
