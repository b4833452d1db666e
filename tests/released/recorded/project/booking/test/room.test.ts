import { describe, expect, it } from "vitest";
import { book, type Room } from "../src/room";

const hours = (start: number, end: number) => ({ start: start * 60, end: end * 60 });
const room: Room = { open: hours(8, 18), booked: [hours(10, 11)] };

describe("book", () => {
  it("adds the slot to those already booked", () => {
    expect(book(room, hours(14, 15)).booked).toEqual([hours(10, 11), hours(14, 15)]);
  });

  it("takes a quarter of an hour, and nothing shorter", () => {
    expect(book(room, { start: 540, end: 555 }).booked).toHaveLength(2);
    expect(() => book(room, { start: 540, end: 554 })).toThrow("at least 15 minutes");
  });

  it("takes the first and the last hour of the day", () => {
    expect(book(book(room, hours(8, 9)), hours(17, 18)).booked).toHaveLength(3);
  });

  it.each([hours(7, 9), hours(17, 19)])("refuses $start to $end, when the room is closed", (slot) => {
    expect(() => book(room, slot)).toThrow();
  });

  it("refuses a slot that overlaps a booking", () => {
    expect(() => book(room, hours(9, 12))).toThrow("taken");
  });

  it("lets one meeting start as another ends", () => {
    expect(book(room, hours(11, 12)).booked).toHaveLength(2);
  });
});
