import { minutes, type Slot } from "./slot";

const CENTS_AN_HOUR = 1200;
const CENTS_A_DAY = 6000;

/** Every hour that was begun counts, but no booking costs more than the day rate. */
export function price(slot: Slot): number {
  const hours = Math.ceil(minutes(slot) / 60);
  return Math.min(hours * CENTS_AN_HOUR, CENTS_A_DAY);
}

/** All of the price with a day's notice, and otherwise half. */
export function refund(slot: Slot, hoursOfNotice: number): number {
  if (hoursOfNotice >= 24) {
    return price(slot);
  }
  return price(slot) / 2;
}
