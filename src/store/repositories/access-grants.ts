import type { AccessGrant } from "../../domain/access-grant.ts";
import type { Tables } from "../tables.ts";

const keyOf = ({ id, as }: AccessGrant): string => `${id}/${as}`;

/** The members and approvers that were added in Discord. */
export function accessGrantsRepository({ accessGrants }: Tables) {
  return {
    /** Oldest first. */
    list: async (): Promise<AccessGrant[]> => (await accessGrants.values()).sort((a, b) => a.at - b.at),
    save: (grant: AccessGrant): Promise<void> => accessGrants.set(keyOf(grant), grant),
    remove: (grants: AccessGrant[]): Promise<void> => accessGrants.delete(...grants.map(keyOf)),
  };
}
