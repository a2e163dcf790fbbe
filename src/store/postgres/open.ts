import { Refusal } from "../../base/errors.ts";
import { type OpenStore, openStore } from "../store.ts";
import type { Supervisor } from "../table.ts";
import { createTables } from "../tables.ts";
import { COPYING_KEY, openDatabase } from "./database.ts";
import type { Link } from "./link.ts";
import { shutOutOlderProcesses } from "./older-processes.ts";
import { rebuildTable } from "./rebuild.ts";

export async function openPostgresStore(link: Link, url: string, supervisor: Supervisor): Promise<OpenStore> {
  const database = await openDatabase(link);
  if (await createTables(database, supervisor).meta.get(COPYING_KEY)) {
    throw new Refusal("A copy into this database was not finished. Run `bobbin copy-to-postgres` again.");
  }
  return openStore({ ...database, rebuild: (table) => rebuildTable(url, table) }, supervisor, {
    exclusively: (work) => link.settingUp(work),
    beforeUpgrade: () => shutOutOlderProcesses(link.query),
  });
}
