import assert from 'node:assert';
import { next } from '../src/main.js';

it('never goes back', () => {
  assert.ok(next(2) >= 2);
});
