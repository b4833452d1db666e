import { test, expect } from 'vitest';
import { name } from '../src/main.js';

test('name', () => {
  expect(name).toBe('next');
});
