export const ACCESS_LEVELS = ["member", "approver"] as const;
export type AccessLevel = (typeof ACCESS_LEVELS)[number];

/** What `/access add` gave a user or a role, on top of the config. */
export interface AccessGrant {
  /** The user's or the role's Discord id. */
  id: string;
  kind: "user" | "role";
  /** What it was called then. */
  name: string;
  as: AccessLevel;
  /** A role's server. */
  guildId?: string;
  addedBy: string;
  at: number;
}
