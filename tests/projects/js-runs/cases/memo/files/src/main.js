let known;

function compute() {
  return 6 * 7;
}

export function answer() {
  known ??= compute();
  return known;
}
