import { compareCommand } from "./lists.ts";
import type { Row } from "./row.ts";
import { seedMergedTasks } from "./seed.ts";
import { Stage } from "./stage.ts";

async function stageWith(tasks: number): Promise<Stage> {
  const stage = await Stage.open();
  await stage.launch("bobbin");
  await stage.spawn();
  await stage.stopAll();
  await seedMergedTasks(stage, tasks);
  await stage.launch("bobbin");
  return stage;
}

/** The worst case: all of them are within the asker's reach, and finished this week. */
export async function board(): Promise<Row[]> {
  const stages = { few: await stageWith(100), many: await stageWith(100_000) };
  const target = { measure: "`/tasks` with 100,000 finished tasks", base: "100 tasks", limit: 1.5 };
  const row = await compareCommand(stages, target, "tasks");
  await Promise.all([stages.few.close(), stages.many.close()]);
  return [row];
}
