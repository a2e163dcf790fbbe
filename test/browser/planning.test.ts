import { test } from "vitest";
import { openDemo, PHONE } from "./chat.ts";

test("on a phone, a discussion leads to a question, a plan and the change", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  await chat.input.waitFor();
  await chat.enter("design");
  await chat.press("Fix this, with a plan");
  await chat.shows("Read 2 earlier messages, left out 1");
  await chat.press("Yes", await chat.shows("Should the README say"));
  await chat.shows("Say so in README.md");
  await chat.press("Approve plan");
  await chat.shows(/Ready to merge.*3 files.*Check passed/s);
});
