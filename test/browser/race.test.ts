import { expect, test } from "vitest";
import { openDemo, PHONE } from "./chat.ts";

test("on a phone, a race shows who failed the check and who edited the test, and the best is kept", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  const { page } = chat;
  await chat.press("Race 3 agents");
  await chat.shows("The race is over: 2 of 3 passed the check");
  const board = await chat.shows(
    /New tests fail without the fix.*Passes only with these edits.*Keep discards the others/s,
  );
  expect(await board.innerText()).toMatch(
    /demo\/scripted.*Check passed.*demo\/hasty.*Check failed.*demo\/sly.*Check passed.*Existing tests: 1 changed/s,
  );
  const overflows = (node) => node.scrollWidth > node.clientWidth;
  for (const selector of ["html", ".timeline"]) expect(await page.locator(selector).evaluate(overflows)).toBe(false);

  await board.getByRole("button", { name: /^#sly/ }).tap();
  const caught = await chat.shows(/passes only with its edits to test\/price\.js.*Merge/s);
  expect(await caught.locator(".button.success").count()).toBe(0);
  await page.goBack();

  await chat.press("Keep 1", board);
  const kept = await chat.shows(/kept.*Discarded.*Discarded/s);
  await chat.send("/usage ");
  await chat.shows(/League of tally.*demo\/scripted.*won 1 of 1 race/s);
  await kept.getByRole("button", { name: /^#scripted/ }).tap();
  await chat.shows(/2 files ·.*Check passed.*Merge/s);
}, 180_000);
