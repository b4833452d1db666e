import { test, expect } from 'vitest';
import { half } from '../src/half.js';

test('half', () => {
  expect(half(8)).toBe(4);
});
