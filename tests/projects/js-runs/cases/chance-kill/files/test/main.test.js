import { mkdirSync } from 'node:fs';
import { test, expect } from 'vitest';
import { next } from '../src/main.js';

test('fails once', () => {
  const isFirst = next(2) === 1 && mkdirSync(`${process.env.OUTSIDE}/seen`, { recursive: true });
  expect(isFirst).toBeFalsy();
});
