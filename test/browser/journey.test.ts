import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openDemo, PHONE } from "./chat.ts";

async function merge(chat, card) {
  await chat.press("Merge", card);
  await chat.press("Submit", chat.page.getByRole("dialog"));
}

test("on a phone: the first two suggestions in order, with a review, Back, a conflict and a reload", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  const { page } = chat;
  const title = () => page.getByRole("heading", { level: 1 }).innerText();
  const READY = /Ready to merge.*Check passed.*Diff/s;

  await chat.press("Fix a bug, then merge it");
  await chat.press("Review", await chat.shows(READY));
  await chat.shows("README does not say so");
  await merge(chat, await chat.shows(/Ready to merge.*Reviewed by/s));
  await chat.shows(/Merged.* into main/);

  const thread = await title();
  await page.goBack();
  await expect.poll(title).toMatch(/^#?tally$/);
  await page.goForward();
  await expect.poll(title).toBe(thread);
  await page.goBack();

  await chat.press("Race 3 agents");
  await chat.shows("The race is over: 2 of 3 passed the check");
  const board = await chat.shows("Keep discards the others");
  expect(await board.innerText()).toMatch(
    /scripted.*Check passed.*2 files.*hasty.*Check failed.*sly.*Check passed.*Existing tests: 1 changed/s,
  );

  await board.getByRole("button", { name: /^#sly/ }).tap();
  await chat.press("Merge", await chat.shows(/passes only with its edits.*Diff/s));
  await chat.press("Merge anyway", await chat.shows("Merge anyway?"));
  await chat.press("Submit", page.getByRole("dialog"));
  await chat.shows(/Merged.* into main/);
  await chat.enter(/^scripted/);
  await chat.press("Update", await chat.shows(/has moved, and conflicts/));
  await chat.shows("removed the conflict markers");
  await merge(chat, await chat.shows(/Ready to merge(?!.*conflicts).*Check passed.*Diff/s));
  await chat.shows(/Merged.* into main/);

  const file = /Config: +(\S+)/.exec(chat.demo.output)[1];
  writeFileSync(file, readFileSync(file, "utf8").replace('"maxSpawnDepth": 2', '"maxSpawnDepth": 3'));
  await chat.send("/admin reload ");
  await chat.shows(/Reloaded\. Changed: .*maxSpawnDepth/);
}, 300_000);
