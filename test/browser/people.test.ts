import { expect, test } from "vitest";
import { DESKTOP, openDemo, PHONE } from "./chat.ts";

test("on a phone, a stranger is turned away, is let in, and needs an approver to merge", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  const { page } = chat;
  await chat.input.waitFor();
  await chat.switchTo("sam");
  await chat.press("Fix a bug, then merge it");
  await chat.shows("@sam You may not use this bot");

  await chat.switchTo("owner");
  await chat.press("Let sam in");
  await chat.shows(/owner used \/access add.*@sam is now a member/s);
  await chat.press("Be the only approver");
  await chat.shows("These no longer can: @sam");

  await chat.switchTo("sam");
  expect(await page.getByRole("log").innerText()).not.toContain("is now a member");
  await chat.press("Fix a bug, then merge it");
  await chat.press("Merge", await chat.shows(/Check passed.*Merge/s));
  await chat.shows("Only an approver may ship");

  await chat.switchTo("owner");
  await chat.press("Merge", await chat.shows(/Check passed.*Merge/s));
  await chat.press("Submit");
  await chat.shows(/Merged into main.*Approved by @owner/s);
});

test("a command names a person by name, and direct messages are each person's own", async () => {
  const chat = await openDemo(DESKTOP);
  const { page } = chat;
  await chat.send("/access add who:sam");
  await chat.shows("@sam is now a member");
  await chat.enter("Bobbin");
  await chat.send("For my eyes");
  await chat.shows("I know only a few requests");

  await chat.switchTo("sam");
  await chat.enter("Bobbin");
  await chat.send("Explain it");
  await chat.shows("splits a bill");
  expect(await page.getByRole("log").innerText()).not.toContain("For my eyes");
  expect(await page.getByRole("navigation").getByRole("button", { name: "Bobbin" }).count()).toBe(1);
});
