/** A stretch of one day, in minutes since midnight. The end is not part of it. */
export interface Slot {
  start: number;
  end: number;
}

export function minutes(slot: Slot): number {
  return slot.end - slot.start;
}

export function overlaps(a: Slot, b: Slot): boolean {
  return a.start < b.end && b.start < a.end;
}

export function contains(outer: Slot, inner: Slot): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
