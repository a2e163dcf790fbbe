/** Where `/help` lists a command, and for whom. It grants and refuses nothing. A group's holds for its subcommands. */
export interface Offer {
  /** `channel` is any place with no bound session; the last three are bound threads. Unset: anywhere. */
  usedIn?: "anywhere" | "channel" | "thread" | "coding-agent" | "worktree";
  /** Unset: whoever may prompt. */
  usedBy?: "owner" | "approver" | "thread-manager";
}

interface NamedOffer extends Offer {
  name: string;
}

/** What `/help` needs of a command or a group. */
export type OfferedCommand = NamedOffer | (NamedOffer & { actions: NamedOffer[] });
