import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { startShop } from "../e2e/task-bot.ts";
import { writeFiles } from "../support/repository.ts";

export const NAMES = { native: "local/m", acp: "scripted" };
export const FINDINGS = "[[say [low] cart.txt:2 Terse.\\n[high] cart.txt:1 Wrong for @everyone.]]";

/** A project whose tasks and reviews that runtime takes. */
export async function startReviewShop(runtime, { config: more = {}, ...options } = {}) {
  // A reviewer is confined, and the scripted agent keeps its log and its gates there.
  const config = (bot) => {
    mkdirSync(join(bot.folder, "agent"), { recursive: true });
    return {
      ...more,
      agents: { defaults: { ...more.agents?.defaults, sandbox: { write: [join(bot.folder, "agent")] } } },
    };
  };
  const shop = await startShop(runtime, { config, ...options });
  const { bot, spawned, folderOf } = shop;
  return {
    ...shop,
    /** A task with a change. It is made by hand, as a reviewer would obey script words in the task. */
    async changedTask() {
      const thread = await spawned("Mend the total");
      writeFiles(folderOf(thread), { "cart.txt": "right\n" });
      return thread;
    },
    review: (thread, focus) => bot.run(thread, "review", { agent: NAMES[runtime], focus }),
    copies: () => readdirSync(join(bot.dataDir, "worktrees")).filter((name) => name.startsWith("review-")),
    briefs: () => [...new Set(shop.prompts().filter((prompt) => prompt.includes("Review another agent's change")))],
  };
}
