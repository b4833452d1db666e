import { test, expect } from 'vitest';
import { next, viaModuleOfNode } from '../src/main.js';

test('viaModuleOfNode', () => {
  const http = process.getBuiltinModule('node:http');
  viaModuleOfNode(http, { name: 'maxSockets', value: 7 });
  expect(http.globalAgent.maxSockets).toBe(7);
  next(1);
});
