import { test, expect } from 'vitest';
import { next, viaStream } from '../src/main.js';

test('viaStream', () => {
  viaStream({ columns: 7 });
  expect(process.stdout.columns).toBe(7);
  next(1);
});
