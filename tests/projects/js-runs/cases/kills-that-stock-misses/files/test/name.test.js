import { test, expect } from 'vitest';
import { name } from '../src/name.js';

test('name', () => {
  expect(name).toBe('next');
});
