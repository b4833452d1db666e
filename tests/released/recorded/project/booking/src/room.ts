import { contains, minutes, overlaps, type Slot } from "./slot";

export interface Room {
  open: Slot;
  booked: readonly Slot[];
}

const SHORTEST_MINUTES = 15;

/** The room with the slot booked. Throws if the slot cannot be had. */
export function book(room: Room, slot: Slot): Room {
  if (minutes(slot) < SHORTEST_MINUTES) {
    throw new RangeError(`A booking lasts at least ${SHORTEST_MINUTES} minutes`);
  }
  if (!contains(room.open, slot)) {
    throw new RangeError("The room is closed at that time");
  }
  if (room.booked.some((other) => overlaps(other, slot))) {
    throw new RangeError("The room is taken");
  }
  return { ...room, booked: [...room.booked, slot] };
}
