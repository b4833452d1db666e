import { test } from 'vitest';
import { fill } from '../src/main.js';

test('fills', () => fill([]));
