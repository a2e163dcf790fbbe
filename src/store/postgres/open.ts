import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import { type OpenStore, openStore } from "../store.ts";
import type { Supervisor } from "../table.ts";
import { createTables } from "../tables.ts";
import type { Query } from "./client.ts";
import { COPYING_KEY, openDatabase } from "./database.ts";
import type { Link } from "./link.ts";
import { rebuildTable } from "./rebuild.ts";
import { HOLDER_PREFIX, LOCK_CLASS, SEATS } from "./seats.ts";

const IS_OLDER = `holder NOT LIKE '${HOLDER_PREFIX}%'`;
const IS_CONNECTED = `EXISTS (SELECT FROM pg_locks
  WHERE locktype = 'advisory' AND classid = ${LOCK_CLASS} AND objid = seats.id AND pg_locks.pid = seats.pid)`;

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

/**
 * A process checks the format only when it starts. So an upgrade is refused while an older one is connected, and one
 * that is cut off loses its seat, which stops it when it comes back.
 */
async function shutOutOlderProcesses(query: Query): Promise<void> {
  await query(`UPDATE ${SEATS} SET holder = NULL WHERE ${IS_OLDER} AND NOT ${IS_CONNECTED}`);
  const rows = await query(`SELECT address FROM ${SEATS} WHERE ${IS_OLDER} ORDER BY address`);
  const names = z
    .array(z.object({ address: z.string() }))
    .parse(rows)
    .map(({ address }) => (address === DISCORD_ADDRESS ? "`bobbin start`" : address.replace("/", " ")));
  if (names.length === 0) return;
  throw new Refusal(
    `This Bobbin must upgrade the database, but an older one still runs on it: ${names.join(", ")}. Stop every older process, then start again.`,
  );
}
