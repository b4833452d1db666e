import { test, expect } from 'vitest';
import { next } from '../src/main.ts';

test('next', () => {
  expect(next(2)).toBe(3);
});
