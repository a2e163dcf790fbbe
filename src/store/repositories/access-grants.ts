import type { AccessGrant } from "../../domain/access-grant.ts";
import type { Tables } from "../tables.ts";

/** The members and approvers that were added in Discord. */
export interface AccessGrantsRepository {
  /** Oldest first. */
  list(): Promise<AccessGrant[]>;
  save(grant: AccessGrant): Promise<void>;
  remove(grants: AccessGrant[]): Promise<void>;
}

const keyOf = ({ id, as }: AccessGrant): string => `${id}/${as}`;

export function accessGrantsRepository({ accessGrants }: Tables): AccessGrantsRepository {
  return {
    list: async () => (await accessGrants.values()).sort((a, b) => a.at - b.at),
    save: (grant) => accessGrants.set(keyOf(grant), grant),
    remove: (grants) => accessGrants.delete(...grants.map(keyOf)),
  };
}
