import { test, expect } from 'vitest';
import { next } from '../src/main.js';

test('is short', () => {
  expect(next.toString().length).toBeLessThan(60);
});
