import { test, expect } from 'vitest';
import { next, viaSerializer } from '../src/main.js';

test('viaSerializer', () => {
  viaSerializer(expect, { test: (value) => value === 7, serialize: () => 'seven' });
  expect(7).toMatchInlineSnapshot(`seven`);
  next(1);
});
