import assert from 'node:assert';
import { next } from './src/main.js';

assert.equal(next(2), 3);
