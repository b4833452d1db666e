import { mkdirSync } from 'node:fs';
import { test } from 'vitest';
import { next } from '../src/main.js';

test('next', () => {
  next(2);
  mkdirSync('output');
});
