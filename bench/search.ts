import { compareCommand, stageWith } from "./lists.ts";
import type { Row } from "./row.ts";
import type { Stage } from "./stage.ts";

async function indexedStageWith(sessions: number): Promise<Stage> {
  const stage = await stageWith(sessions);
  const { owner, general } = stage.discord;
  // The first search builds the index, and each waits for it a while.
  while ((await owner.command(general, "search", { query: "job" })).content.includes("still being indexed"));
  return stage;
}

export async function search(): Promise<Row[]> {
  const stages = { few: await indexedStageWith(1000), many: await indexedStageWith(100_000) };
  const target = { base: "1,000 sessions", limit: 3 };
  const rows = [
    await compareCommand(stages, { measure: "`/search` for a rare word, with 100,000 sessions", ...target }, "search", {
      query: "777",
    }),
    await compareCommand(stages, { measure: "`/search` for a word that all of them have", ...target }, "search", {
      query: "job",
    }),
  ];
  await Promise.all([stages.few.close(), stages.many.close()]);
  return rows;
}
