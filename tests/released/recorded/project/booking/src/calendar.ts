// No test runs this file. It has one mutant in each kind of declaration.
export const title = "calendar", isOpen = true;

export const double = (n: number): number => n * 2 + n * 2;

export const { first, last } = { first: 1 + 1, last: 2 - 1 };

export const rates = {
  day(hours: number) { return hours / 8; },
  night: (hours: number) => hours % 8,
};

export function parse(text: string): number;
export function parse(text: number): number;
export function parse(text: string | number): number {
  function inner(n: number) { return n /* a note */ - 1; }
  return inner(Number(text));
}

export class Calendar<T> {
  static zone = 'größe 😀';
  #days = 6 + 1;
  onChange = (day: number) => day + 1;

  static { Calendar.zone += "!"; }

  constructor(private readonly owner: T, weeks = 2 * 2) { this.#days *= weeks; }

  get days() { return this.#days - 1; }
  set days(value: number) { this.#days = value + 1; }

  static of<T>(owner: T) { return new Calendar(owner, 3 - 2); }

  async *[Symbol.asyncIterator]() { yield this.#half() * 2; }

  #half() { return this.#days / 2; }
}

export namespace Holidays {
  export function count(year: number) { return year % 4; }
}

for (const day of [title]) {
  rates.day(day.length + 1);
}

export default function (day: number) { return -day; }
