import { step } from '@case/numbers';

export function next(x) {
  return x + step;
}
