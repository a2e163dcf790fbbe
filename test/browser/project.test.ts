import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git } from "../support/repository.ts";
import { openDemo, PHONE } from "./chat.ts";

const folderOf = ({ demo: { temp } }, name) =>
  join(
    temp,
    readdirSync(temp).find((each) => each.startsWith("bobbin-demo-")),
    name,
  );
const testsIn = (cwd) => execFileSync(process.execPath, ["test.js"], { cwd, encoding: "utf8" });

test("on a phone, a newcomer gets from one tap to a proof, pictures, the diff and a merged commit", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"], withBrowser: true });
  const { page } = chat;
  const [checkout, remote] = [folderOf(chat, "tally"), folderOf(chat, "tally.git")];
  expect(testsIn(checkout)).not.toContain("1000 / 3");

  await chat.press("Fix a bug, then merge it");
  await chat.shows("@Bobbin Fix the lost cent");
  const card = await chat.shows(/2 files.*Check passed.*new tests fail without the fix.*\/ changed.*Merge/s);
  await expect.poll(() => card.getByAltText("before-after").evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  await chat.press("Diff", card);
  const diff = await chat.shows(/File 1 of 2.*changes\.patch.*Only you can see this/s);
  expect(await diff.locator(".added").innerText()).toContain("cents % people");
  await diff.getByRole("combobox").selectOption("1.0");
  await chat.press("Dismiss", await chat.shows(/odd-cent\.js.*File 2 of 2.*Previous/s));
  await chat.press("Merge", card);
  const form = page.getByRole("dialog");
  expect(await form.getByLabel("Commit message").inputValue()).toBe("Fix the lost cent when three split $10");
  await chat.press("Submit", form);

  const merged = await chat.shows(/Merged.* into main/);
  expect(await merged.innerText()).toContain(git(remote, "rev-parse", "--short=7", "main"));
  expect(git(remote, "log", "--format=%an: %s", "main").split("\n")).toEqual([
    "owner: Fix the lost cent when three split $10",
    "Bobbin demo: Split a bill in whole cents",
  ]);
  git(checkout, "pull", "-q", "origin", "main");
  expect(testsIn(checkout)).toContain("ok   1000 / 3");
  const overflows = (node) => node.scrollWidth > node.clientWidth;
  for (const selector of ["html", ".timeline"]) expect(await page.locator(selector).evaluate(overflows)).toBe(false);
});

test("a task starts on somebody's report, and its card undoes and discards it", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  const { page } = chat;
  const report = await chat.shows("Where did the last cent go?");
  await chat.press("Apps", report);
  await chat.press("Start a task");
  await page.getByLabel("What should be done?").fill("Fix it");
  await chat.press("Submit");
  await report.getByRole("button", { name: /^#/ }).tap();

  await chat.press("Undo", await chat.shows(/Check passed.*Merge/s));
  await chat.press("Redo", await chat.shows("No changes"));
  await chat.press("Discard", await chat.shows(/2 files ·.*Undo/s));
  await chat.press("Discard", await chat.shows("Only you can see this"));
  await chat.shows("Discarded by");
  expect(git(folderOf(chat, "tally.git"), "rev-list", "--count", "main")).toBe("1");
});
