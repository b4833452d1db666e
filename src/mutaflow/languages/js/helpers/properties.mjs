// The properties of a set of objects as they once were, to see what has changed and to put it back.

// Tests may mock these, so they are taken now.
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, isExtensible, ownKeys, set } = Reflect;
const { is } = Object;

export class Properties {
  /** For each object, the state of each of its properties. */
  #before = new Map();
  #isIgnored;

  constructor(isIgnored) {
    this.#isIgnored = isIgnored;
  }

  /**
   * Watches these objects from now on, and their prototypes if they are classes.
   * With `settable`, it also reads the values behind setters, as that of `process.exitCode`.
   */
  watch(values, { settable = false } = {}) {
    for (const holder of values.flatMap((value) => [value, dataOf(value, "prototype")])) {
      if (holder !== Object(holder) || this.#before.has(holder)) continue;
      const keys = this.#keysOf(holder);
      if (settable) for (const key of keys) stateOf(holder, key, true); // Node makes many on first use
      const states = new Map(this.#keysOf(holder).map((key) => [key, stateOf(holder, key, settable)]));
      this.#before.set(holder, { states, settable, wasExtensible: isExtensible(holder) });
    }
  }

  /** Gives each property that differs. `before` is absent for a new one, and `now` for one that has gone. */
  changes() {
    const found = [];
    for (const [holder, { states, settable, wasExtensible }] of this.#before) {
      let kept = 0;
      for (const key of this.#keysOf(holder)) {
        const [before, now] = [states.get(key), stateOf(holder, key, settable)];
        if (before) kept++;
        if (!before || !isSame(before, now)) found.push({ holder, key, before, now });
      }
      for (const [key, before] of kept < states.size ? states : []) {
        if (!Object.hasOwn(holder, key)) found.push({ holder, key, before });
      }
      if (wasExtensible && !isExtensible(holder)) found.push({ holder, now: {} });
    }
    return found;
  }

  /** Puts back all that can be. */
  restore() {
    for (const { holder, key, before, now } of this.changes().filter(canBeRestored)) {
      if (!before) deleteProperty(holder, key);
      else if (!now || !isSame(before, { ...now, behind: before.behind })) defineProperty(holder, key, before);
      if (before?.set && "behind" in before && !is(read(holder, key), before.behind)) set(holder, key, before.behind);
    }
  }

  #keysOf(holder) {
    const isShared = holder === globalThis || holder === process.env || holder === process;
    return isShared ? ownKeys(holder).filter((key) => !this.#isIgnored(key)) : ownKeys(holder);
  }
}

export function canBeRestored({ before, now }) {
  return !now || now.configurable || Boolean(before && (now.writable || (now.set && now.set === before.set)));
}

/** Gives a property's value, unless a getter would have to run for that. */
export function dataOf(holder, key) {
  return holder === Object(holder) ? getOwnPropertyDescriptor(holder, key)?.value : undefined;
}

export function read(holder, key) {
  try {
    return holder[key];
  } catch {
    return undefined; // Node's localStorage throws unless it was given a file
  }
}

function stateOf(holder, key, settable) {
  const state = getOwnPropertyDescriptor(holder, key);
  if (settable && state?.set) {
    const value = read(holder, key);
    // A getter that makes a new object each time holds no state, as happy-dom's `CSS` does.
    if (value !== Object(value) || value === read(holder, key)) state.behind = value;
  }
  return state;
}

function isSame(one, other) {
  return is(one.value, other.value) && one.get === other.get && is(one.behind, other.behind);
}
