import { createHash } from 'node:crypto';

export type Random = () => number;

/** Mulberry32. */
export function seededRandom(seed: number): Random {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** A stream of choices that its labels decide. */
export function seeded(...labels) {
  const next = seededRandom(createHash('sha256').update(labels.join(' ')).digest().readUInt32BE());
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  return { next, between, chance: (odds) => next() < odds, pick: (items) => items[between(0, items.length - 1)] };
}
