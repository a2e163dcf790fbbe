import { createHash } from "node:crypto";

/** Random choices that follow from a seed. */
export class Dice {
  readonly #seed: string;
  #rolls = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  between(low: number, high: number): number {
    const fraction =
      createHash("sha256")
        .update(`${this.#seed}/${this.#rolls++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32;
    return low + fraction * (high - low);
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<T>(items: readonly T[]): T {
    const item = items[Math.floor(this.between(0, items.length))];
    if (item === undefined) throw new Error("There is nothing to pick from.");
    return item;
  }
}
