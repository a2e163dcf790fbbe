import { expect, test } from "vitest";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf } from "../e2e/task-bot.ts";
import { startTasks, writing } from "./tasks.ts";

test.each(RUNTIMES)(
  "%s: two tasks collide, one is merged, and Update hands the other its conflict",
  async (runtime) => {
    const { bot, task, cardIn, merge, tap, read, prompts, exchange } = await startTasks(runtime);
    const first = await task({ "cart.txt": "net" });
    const second = await task({ "cart.txt": "gross", "notes.txt": "mine" });
    await cardIn(first, `💥 Collides with <#${second}>\n-# \`cart.txt\`\n`);
    await cardIn(second, `💥 Collides with <#${first}>\n-# \`cart.txt\`\n`);

    await merge(first);
    const card = await cardIn(second, "🔀 `main` has moved, and **conflicts**\n-# `cart.txt`\n");
    expect(card.content).not.toContain("Collides");
    tap(card, "Update");
    await bot.shows(second, "brought in the latest `main`. It conflicts in `cart.txt`, which goes to the agent.");
    await bot.discord.waitFor(() => prompts().at(-1).includes("Resolve the conflicts with `main`"));
    expect(read(second, "cart.txt")).toMatch(/^<{7} .*\ngross\n={7}\nnet\n>{7} /);

    await exchange(second, writing({ "cart.txt": "both" }), "Done.");
    const resolved = await cardIn(second, "`cart.txt` +1 −1");
    expect(resolved.content).not.toContain("has moved");
    expect(labelsOf(resolved)).toEqual(["Merge", "Diff", "Undo", "Review", "Discard"]);
    expect(read(second, "notes.txt")).toBe("mine\n");
  },
);
