const steps = { up: [1] };
const step = steps.up[0];

export function next(x) {
  return x + step;
}
