import { createHash } from 'node:crypto';

/** A stream of choices that its labels decide. */
export function seeded(...labels) {
  let state = createHash('sha256').update(labels.join(' ')).digest().readUInt32BE() % 2_147_483_646 || 1;
  const next = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  return { next, between, chance: (odds) => next() < odds, pick: (items) => items[between(0, items.length - 1)] };
}
