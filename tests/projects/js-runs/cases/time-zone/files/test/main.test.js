import { expect, inject, test } from 'vitest';
import { hours } from '../src/main.js';

test('is local', () => expect(hours(new Date(0))).toBe(9));
test('is seeded', () => expect(inject('seed')).toBe(42));
