import assert from 'node:assert';
import { answer } from '../src/main.js';

it('runs', () => {
  answer();
});

it('is right', () => {
  assert.equal(answer(), 42);
});
