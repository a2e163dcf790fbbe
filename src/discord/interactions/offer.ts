import type { Does } from "../../domain/actions.ts";

/** Where `/help` lists a command. It grants and refuses nothing. A group's holds for its subcommands. */
export interface Offer {
  /** `channel` is any place with no bound session; the last three are bound threads. Unset: anywhere. */
  usedIn?: "anywhere" | "channel" | "thread" | "coding-agent" | "worktree";
  /** It acts on what an option names, so `/help` does not ask whose the session here is. */
  actsOnChoice?: boolean;
}

export interface OfferedAction extends Offer {
  name: string;
  does: Does;
}

/** What `/help` needs of a command or a group. */
export type OfferedCommand = OfferedAction | (Offer & { name: string; actions: OfferedAction[] });
