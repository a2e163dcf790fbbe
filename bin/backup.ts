import { count, unquote } from "../src/base/text.ts";
import { resolvePath, type Settings } from "../src/config/settings.ts";
import { describeComparison, describeLeftOut } from "../src/operations/backup/report.ts";
import { restoreBackup } from "../src/operations/backup/restore.ts";
import { takeBackup } from "../src/operations/backup/take.ts";

const PG_DUMP = `pg_dump -Fc --schema=bobbin -T 'bobbin.*_damaged_*' -f bobbin.dump "$DATABASE_URL"`;

const pathOf = (typed: string): string => resolvePath(process.cwd(), unquote(typed));

/** Gives whether everything is in it. */
export async function backUp(settings: Settings, typed: string): Promise<boolean> {
  const url = settings.env.DATABASE_URL;
  const file = pathOf(typed);
  const postgres = url ? await (await import("../src/store/postgres/reader.ts")).openPostgresReader(url) : undefined;
  const { manifest, problems } = await takeBackup(settings, file, postgres);
  const worktrees = count(manifest.repositories.flatMap((each) => each.worktrees).length, "worktree");
  console.log(`Saved ${url ? "" : "the database, "}the default workspaces and ${worktrees} in ${file}.`);
  if (url) console.log(`The database is not in it. Use: ${PG_DUMP}`);
  for (const line of describeLeftOut(manifest)) console.log(line);
  for (const problem of problems) console.error(problem);
  return problems.length === 0;
}

export async function restore(settings: Settings, typed: string, replace?: boolean): Promise<void> {
  const url = settings.env.DATABASE_URL;
  const opened = url ? await (await import("../src/store/postgres/offline.ts")).openWhileStopped(url) : undefined;
  const restoring = restoreBackup(settings, pathOf(typed), { replace, postgres: opened?.store });
  const { takenAt, worktrees, comparison, replaced } = await restoring.finally(() => opened?.close());
  const having = (wanted: string): number => worktrees.filter(({ result }) => result === wanted).length;

  console.log(
    `Restored the backup of ${new Date(takenAt).toISOString()}, with ${count(having("restored"), "worktree")}.`,
  );
  if (having("kept") > 0) console.log(`Left as found: ${count(having("kept"), "worktree")}.`);
  for (const { path, ref } of worktrees) {
    if (ref) console.log(`The branch of ${path} has moved on, and stays. The saved files are in ${ref}.`);
  }
  if (replaced) console.log(`The database that was here is in ${replaced}.`);
  console.log("Bobbin will not answer what was written between the backup and its next start.");
  for (const line of describeComparison(comparison)) console.log(line);
}
