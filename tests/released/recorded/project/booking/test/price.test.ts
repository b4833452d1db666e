import { describe, expect, it } from "vitest";
import { price, refund } from "../src/price";

const lasting = (minutes: number) => ({ start: 480, end: 480 + minutes });

describe("price", () => {
  it.each([
    [60, 1200],
    [61, 2400],
    [600, 6000],
  ])("of %i minutes is %i cents", (minutes, cents) => {
    expect(price(lasting(minutes))).toBe(cents);
  });
});

describe("refund", () => {
  it("is the whole price with a day's notice", () => {
    expect(refund(lasting(60), 24)).toBe(1200);
  });
});
