import type { Action, ChannelView, Outcome, Welcome } from "../protocol.ts";

/** What every part of the page may know and do. */
export interface Client extends Welcome {
  channels: ReadonlyMap<string, ChannelView>;
  open(channelId: string): void;
  /** Also opens the modal that the bot answers with. */
  act(action: Action): Promise<Outcome>;
  /** Lets work go on that nobody awaits, and shows its failure. */
  attempt(work: Promise<unknown>): void;
}
