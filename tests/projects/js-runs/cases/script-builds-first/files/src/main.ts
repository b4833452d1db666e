export function next(x: number): number {
  return x + 1;
}
