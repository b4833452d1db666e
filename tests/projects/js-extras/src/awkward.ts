// Code that a careless injection would change, and code that must get no extra.
enum Size {
  Small = 1,
}
type Two = 2;

export const names = { 0: "none" };
export const cast = () => (3 + Size.Small) as Two;
export const big = () => 4n;

export function noSemicolons(list: string[], wanted: boolean) {
  const same = list
  same.unshift("a")
  if (wanted) list.push("b")
  else return list
  return list
}

export function chained(box?: { list: string[] }) {
  return box?.list.includes("a");
}

export function digits() {
  return 5..toFixed().length;
}

export function quiet(list: number[]) {
  // Stryker disable next-line NumberLiteralValue: any filler will do
  list.push(0);
  // Stryker disable all
  list.unshift(0);
  // Stryker restore NumberLiteralValue
  list.unshift(0);
  // Stryker restore all
  // Stryker disable next-line BooleanLiteral
  return list[0];
}

export async function logged(holder: { log: { info(n: number): void } }) {
  await holder.log.info(7);
}
