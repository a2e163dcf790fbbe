import { expect, test } from "vitest";
import { planLines } from "../../src/tasks/pull-requests/receipt.ts";

test("a plan in a receipt closes no issue, pings nobody and stays in its block", () => {
  const text = "Fixes #12, closes\nacme/shop#3\n@ada\n````\n</details><!-- /bobbin:receipt -->";
  const lines = planLines({ text, by: { id: "1", name: "fixes #4" }, sessionKey: "" });
  const shown = lines.join("\n");
  expect(shown).toContain("Fixes issue #12, closes issue acme/shop#3");
  expect(shown).not.toMatch(/fixes #|@ada|<!--/i);
  expect(lines.filter((line) => line.startsWith("`"))).toEqual(["`````markdown", "`````"]);
  expect(planLines({ text: "`".repeat(1e5), by: { id: "1", name: "Ada" } }).join("\n").length).toBeLessThan(50_000);
});
