export function next(x: number): number {
  return x + 1;
}

export function half(x: number): number {
  return x / 2;
}
