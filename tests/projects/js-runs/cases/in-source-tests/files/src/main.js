export function next(x) {
  return x + 1;
}

if (import.meta.vitest) {
  const { expect, test } = import.meta.vitest;
  test('next', () => {
    expect(next(1 + 1)).toBe(3);
  });
}
