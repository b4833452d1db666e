// Stryker disable all
export function next(x) {
  return x + 1;
}
