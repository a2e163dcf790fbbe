import type { Tables } from "../tables.ts";
import { renameSqueezes } from "./capped-results.ts";
import { followDeletions } from "./deleted-words.ts";
import { grantExec } from "./exec-grants.ts";
import { keepPrivate } from "./private-places.ts";
import { gatherTasks } from "./tasks.ts";
import { keepAgentsUnconfined } from "./unconfined-agents.ts";

/** What format 3 changes in the records of formats 1 and 2, in order. A kill can repeat any step. */
export const TO_FORMAT_3: ((tables: Tables) => Promise<void>)[] = [
  grantExec,
  renameSqueezes,
  followDeletions,
  keepAgentsUnconfined,
  keepPrivate,
  gatherTasks,
];
