import { expect, test } from "vitest";
import { call, eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { diesAtEachWrite } from "./deaths.ts";

/** It first gets the file wrong. As an agent would, it writes again if a restart cut that short. */
function script({ prompt, last, messages }) {
  const [, job] = /^\[Subagent Task\]\n(job-\d+)/.exec(messages[0].text) ?? [];
  if (!job) return "No findings.";
  const isFix = prompt.includes("Fix the failed check");
  if (last.role === "tool" && !last.text.includes("Bobbin restarted")) return isFix ? "Fixed." : "Done.";
  return call("write", { path: `${job}.txt`, content: isFix ? "right\n" : "wrong\n" });
}

const STORY = ["Done.", "🔁", "Fixed.", "🔍 **Review**", "**Ready to merge**"];

test.each([
  ["is killed", false, ["taskRecords"]],
  ["is stopped", true, ["taskRecords", "entries"]],
])(
  "a task is checked, fixed and reviewed, at whichever write Bobbin %s",
  async (_, isStop, tables) => {
    const project = { check: "! grep wrong *.txt", review: "local/other", sandbox: false };
    const { bot } = await startProject({ script, project });
    let thread = "";
    const isOver = () => /^\*\*[^\n]*\*\* <@/.test(bot.texts(thread).at(-1));
    const steps = {
      async act(nth) {
        ({ id: thread } = bot.owner.say(bot.general, `${bot.mention} job-${nth}`));
        await bot.discord.waitFor(isOver);
      },
      verify: (nth, diedAt) =>
        eventually(() => {
          const story = bot.texts(thread).flatMap((text) => STORY.filter((line) => text.startsWith(line)));
          const pinged = bot.posts(thread).flatMap((post) => post.pinged);
          const shown = `${nth}: ${diedAt}\n${bot.texts(thread).join("\n---\n")}`;
          expect({ story, pinged }, shown).toEqual({ story: STORY, pinged: [bot.owner.id] });
        }),
    };
    const deaths = await diesAtEachWrite(bot, tables, steps, { isStop });
    expect(deaths.filter((step) => step === "set in taskRecords").length).toBeGreaterThan(10);
  },
  900_000,
);
