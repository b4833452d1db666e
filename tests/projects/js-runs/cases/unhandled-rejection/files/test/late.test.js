import { test } from 'vitest';

test('passes', async () => {
  Promise.reject(new Error('the mail server is away'));
  await new Promise((resolve) => setTimeout(resolve, 20));
});
