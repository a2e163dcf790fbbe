import type { Row } from "./row.ts";
import { seedHistory } from "./seed.ts";
import { median, Stage } from "./stage.ts";

const ROUNDS = 60;
const WARM_UP = 10;

export async function stageWith(sessions: number): Promise<Stage> {
  const stage = await Stage.open();
  await stage.launch("bobbin");
  await stage.spawn();
  await stage.stopAll();
  await seedHistory(stage, { sessions, bindings: 1, archived: 0 });
  await stage.launch("bobbin");
  return stage;
}

async function timeOf({ discord }: Stage, command: string, options: Record<string, string>): Promise<number> {
  const began = performance.now();
  const { content } = await discord.owner.command(discord.general, command, options);
  if (!content.includes("**job ")) throw new Error(`/${command} showed no session: ${content}`);
  return performance.now() - began;
}

/** The time of a command with many sessions, against that with few. */
export async function compareCommand(
  { few, many }: Record<"few" | "many", Stage>,
  { measure, base, limit }: { measure: string; base: string; limit: number },
  command: string,
  options: Record<string, string> = {},
): Promise<Row> {
  const times = { few: [] as number[], many: [] as number[] };
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    times.few.push(await timeOf(few, command, options));
    times.many.push(await timeOf(many, command, options));
  }
  const usual = (all: number[]): number => median(all.slice(WARM_UP));
  return { measure, value: usual(times.many), unit: "ms", base: { name: base, value: usual(times.few) }, limit };
}

export async function listsAndLookUps(): Promise<Row[]> {
  const stages = { few: await stageWith(100), many: await stageWith(100_000) };
  const target = { base: "100 sessions", limit: 1.5 };
  const rows = [
    await compareCommand(stages, { measure: "`/subagents list` with 100,000 sessions", ...target }, "subagents list"),
    await compareCommand(stages, { measure: "Look-up of the oldest by its label", ...target }, "subagents info", {
      target: "job 1",
    }),
  ];
  await Promise.all([stages.few.close(), stages.many.close()]);
  return rows;
}
