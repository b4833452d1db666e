import { test, expect } from 'vitest';
import { next } from '../dist/main.js';

test('next', () => {
  expect(next(2)).toBe(3);
});
