import { test, expect } from 'vitest';
import { answer } from '../src/main.js';

test('runs', () => {
  answer();
});

test('is right', () => {
  expect(answer()).toBe(42);
});
