import { test, expect } from 'vitest';
import { next } from '../src/main.js';

throw new Error('no settings file');

test('next', () => {
  expect(next(2)).toBe(3);
});
