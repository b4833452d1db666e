export function add(a: number, b: number) {
  return a + b;
}

export function unused(a: number) {
  return a * 2;
}
