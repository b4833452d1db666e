import { test, expect } from 'vitest';
import { next, viaTimeline } from '../src/main.js';

test('viaTimeline', () => {
  viaTimeline('seven');
  expect(performance.getEntriesByName('seven').length).toBeGreaterThan(0);
  next(1);
});
