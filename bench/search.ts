import { compareCommand, stageWith } from "./lists.ts";
import { findPostgres, PostgresServer } from "./postgres-server.ts";
import { bobbin, Program } from "./program.ts";
import type { Row } from "./row.ts";
import type { Stage } from "./stage.ts";

type Stages = Record<"few" | "many", Stage>;

async function buildIndex({ discord: { owner, general } }: Stage): Promise<void> {
  // The first search builds the index, and each waits for it a while.
  while ((await owner.command(general, "search", { query: "job" })).content.includes("still being indexed"));
}

async function moveToPostgres(stage: Stage, postgres: PostgresServer): Promise<void> {
  await stage.stopAll();
  const env = { DATABASE_URL: await postgres.addDatabase(), BOBBIN_DATA_DIR: stage.dataDir };
  const copy = new Program({ args: bobbin("copy-to-postgres"), cwd: stage.folder, env });
  if ((await copy.exited) !== 0) throw new Error(`The copy failed:\n${copy.lines.join("\n")}`);
  await stage.launch("bobbin", env);
}

async function rowsOn(database: string, stages: Stages): Promise<Row[]> {
  for (const stage of Object.values(stages)) await buildIndex(stage);
  const rowFor = (word: string, query: string): Promise<Row> => {
    const measure = `\`/search\` of 100,000 sessions on ${database}, for ${word}`;
    return compareCommand(stages, { measure, base: "1,000 sessions", limit: 3 }, "search", { query });
  };
  return [await rowFor("a rare word", "777"), await rowFor("a word that all have", "job")];
}

export async function search(): Promise<Row[]> {
  const stages = { few: await stageWith(1000), many: await stageWith(100_000) };
  const postgres = findPostgres() ? await PostgresServer.create() : undefined;
  try {
    const rows = await rowsOn("SQLite", stages);
    if (!postgres) return rows;
    for (const stage of Object.values(stages)) await moveToPostgres(stage, postgres);
    return [...rows, ...(await rowsOn("PostgreSQL", stages))];
  } finally {
    await Promise.all([stages.few.close(), stages.many.close()]);
    await postgres?.close();
  }
}
