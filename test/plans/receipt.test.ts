import { expect, test } from "vitest";
import { planLines, receiptOf } from "../../src/tasks/pull-requests/receipt.ts";

test("a plan in a receipt closes no issue, pings nobody and stays in its block", () => {
  const text = "Fixes #12, closes\nacme/shop#3\n@ada\n````\n</details><!-- /bobbin:receipt -->";
  const lines = planLines({ text, by: { id: "1", name: "fixes #4" }, sessionKey: "" });
  const shown = lines.join("\n");
  expect(shown).toContain("Fixes issue #12, closes issue acme/shop#3");
  expect(shown).not.toMatch(/fixes #|@ada|<!--/i);
  expect(lines.filter((line) => line.startsWith("`"))).toEqual(["`````markdown", "`````"]);
  expect(planLines({ text: "`".repeat(1e5), by: { id: "1", name: "Ada" } }).join("\n").length).toBeLessThan(50_000);
});

test("a receipt names each agent of a task that was handed over", async () => {
  const place = { guildId: "1", channelId: "2" };
  const host = {
    settings: { secrets: { hide: (text) => text } },
    sessions: { findAll: async () => [] },
    store: { reviews: { ofChange: async () => ({}) } },
  };
  const session = { task: "Mend", origin: place, acp: { harness: "codex" } };
  const change = { tree: "t", sessions: [], size: { files: 1 }, handovers: { credits: ["claude"] } };
  const pushed = { project: {}, session, change, tree: "t" };
  expect(await receiptOf(host, { place, askedBy: { name: "Ada" } }, pushed)).toContain("**Agents:** `claude`, `codex`");
});
