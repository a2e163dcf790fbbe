import type { Bot } from "../../src/discord/bot.ts";
import { ADMIN, type AdminApi } from "../../src/operations/admin/contract.ts";
import { askAll } from "../../src/transport/workers.ts";

/** Every worker that has ever started, by name. One that is away has no answer. */
export async function askEveryWorker<T>(
  bot: Bot,
  ask: (api: AdminApi) => Promise<T>,
): Promise<[string, T | undefined][]> {
  const answers = new Map(await askAll(bot, ADMIN, ask));
  return (await bot.store.workers.names()).sort().map((name) => [name, answers.get(name)]);
}
