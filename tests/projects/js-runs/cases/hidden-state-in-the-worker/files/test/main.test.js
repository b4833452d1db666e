import { test } from 'vitest';
import { next } from '../src/main.js';

test('next', () => {
  next(2);
});
