import assert from 'node:assert';
import { test } from 'node:test';
import { add } from '../src/main.ts';

test('add', () => assert.equal(add(2, 3), 5));
