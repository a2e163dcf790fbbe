import { Refusal } from "../../base/errors.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import type { Store } from "../store.ts";
import { UNSUPERVISED } from "../table.ts";
import { cannotUse } from "./client.ts";
import { Link } from "./link.ts";
import { openPostgresStore } from "./open.ts";
import { readSeats } from "./seats.ts";

/** Refuses while the bot or a worker is running, and holds the bot's seat until it is closed. */
export async function openWhileStopped(url: string): Promise<{ store: Store; close(): Promise<void> }> {
  const link = new Link(url, DISCORD_ADDRESS);
  try {
    if ((await readSeats(link.query)).some(({ live }) => live)) {
      throw new Refusal("A worker is running on this DATABASE_URL. Stop it first.");
    }
    return { store: (await openPostgresStore(link, url, UNSUPERVISED)).store, close: () => link.close() };
  } catch (error) {
    await link.close();
    throw cannotUse(error);
  }
}
