import type { Write } from './dynalite.js';

/** Holds back writes to indexes. Those of one entry stay in order, and different entries may overtake each other. */
export class IndexLag {
  #held: { write: Write; due: number }[] = [];

  constructor(private readonly drawDelayMs: () => number) {}

  /** Takes one request's index writes, and gives back the rest. */
  holdBack(writes: Write[], now: number): Write[] {
    const toIndexes = writes.filter(({ key }) => key.startsWith('index~'));
    if (toIndexes.length === 0) return writes;
    const due = now + this.drawDelayMs();
    for (const write of toIndexes) {
      const earlier = this.#held.findLast((each) => each.write.key === write.key);
      this.#held.push({ write, due: Math.max(due, earlier?.due ?? due) });
    }
    return writes.filter((write) => !toIndexes.includes(write));
  }

  takeDue(now: number): Write[] {
    const due = this.#held.filter((each) => each.due <= now);
    this.#held = this.#held.filter((each) => each.due > now);
    return due.map(({ write }) => write);
  }
}
