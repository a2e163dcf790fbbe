import { codeOf, messageOf, Refusal } from "../base/errors.ts";

/** Part of the database can be neither read nor written. Unlike an outage, waiting does not help. */
export class Damaged extends Refusal {
  override readonly name = "Damaged";

  constructor(table: string, cause: unknown) {
    const fix = "Its operator must repair it, or restore a backup.";
    super(`The table \`${table}\` of Bobbin's database is damaged. ${fix}`, { cause });
  }
}

/** PostgreSQL's `data_corrupted` and `index_corrupted`. */
const DAMAGE_CODES: unknown[] = ["XX001", "XX002"];
/** SQLite's two drivers share only the words, and the adapters' iterators drop the code. */
const DAMAGE_WORDS = /disk image is malformed|invalid page in block|contains (corrupted|unexpected zero) page/;

export function isDamage(error: unknown): boolean {
  return error instanceof Damaged || DAMAGE_CODES.includes(codeOf(error)) || DAMAGE_WORDS.test(messageOf(error));
}

export function isDiskFull(error: unknown): boolean {
  return /disk is full|no space left|quota exceeded|EDQUOT/i.test(messageOf(error));
}

/** Undefined where `work` meets damage. */
export async function unlessDamaged<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isDamage(error)) return undefined;
    throw error;
  }
}
