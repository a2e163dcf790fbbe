import type { Row } from "./row.ts";
import { seedHistory } from "./seed.ts";
import { median, Stage } from "./stage.ts";

const ROUNDS = 60;
const WARM_UP = 10;

async function stageWith(sessions: number): Promise<Stage> {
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

export async function listsAndLookUps(): Promise<Row[]> {
  const [few, many] = [await stageWith(100), await stageWith(100_000)];
  async function compare(measure: string, command: string, options: Record<string, string> = {}): Promise<Row> {
    const times = { few: [] as number[], many: [] as number[] };
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      times.few.push(await timeOf(few, command, options));
      times.many.push(await timeOf(many, command, options));
    }
    const base = { name: "100 sessions", value: median(times.few.slice(WARM_UP)) };
    return { measure, value: median(times.many.slice(WARM_UP)), unit: "ms", base, limit: 1.5 };
  }
  const rows = [
    await compare("`/subagents list` with 100,000 sessions", "subagents list"),
    await compare("Look-up of the oldest by its label", "subagents info", { target: "job 1" }),
  ];
  await Promise.all([few.close(), many.close()]);
  return rows;
}
