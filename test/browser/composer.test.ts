import { expect, test } from "vitest";
import { DESKTOP, openDemo, PHONE } from "./chat.ts";

const hasFocus = (chat) => chat.input.evaluate((node) => node === document.activeElement);

test("on a phone, Send runs a typed command, a task stays whole, and a reload returns to the thread", async () => {
  const chat = await openDemo(PHONE, { programs: ["git"] });
  const { page } = chat;
  await chat.input.waitFor();
  await chat.enter("general");
  const typeAndSend = async (text) => {
    await chat.input.tap();
    await page.keyboard.type(text);
    await page.getByRole("button", { name: "Send", exact: true }).tap();
  };
  await typeAndSend("/stop");
  await chat.shows("used /stop");
  await typeAndSend("/Tasks");
  await chat.shows("used /tasks");
  await typeAndSend("/etc/hosts is a file");
  await chat.shows("/etc/hosts is a file");
  expect(await hasFocus(chat)).toBe(true);

  await typeAndSend("/subagents spa");
  const task = "Fix the label: and the model:x too";
  await page.keyboard.type(task);
  expect(await page.getByRole("textbox", { name: "task" }).inputValue()).toBe(task);
  await chat.press("+ worktree");
  await page.getByRole("option", { name: "True" }).tap();
  await chat.press("Send");
  await (await chat.shows("used /subagents spawn")).getByRole("button", { name: /^#/ }).tap();
  await chat.shows("success");
  await typeAndSend("/session diff");
  await chat.shows(/used \/session diff.*split\.js/s);

  await page.reload();
  await chat.shows("used /session diff");
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toContain("Fix the label: and");
  for (const text of ["run the tests", "hello", "send me a file"]) {
    await typeAndSend(text);
    await chat.shows(text);
    await chat.shows("Allow once");
  }
  await chat.press("Allow once");
  await chat.shows(/hello.*scripted model.*send me a file.*as it stands now/s);
  await chat.input.tap();
  await page.getByRole("button", { name: "/session status" }).tap();
  await chat.shows("used /session status");
  expect(await hasFocus(chat)).toBe(true);
});

test("the focus stays in the composer after a command or a click", async () => {
  const chat = await openDemo(DESKTOP);
  await chat.press("Approve a command");
  await chat.press("Allow once", await chat.shows("Allow once"));
  await chat.shows("Allowed once");
  expect(await hasFocus(chat)).toBe(true);
  await chat.press("/session status");
  const status = await chat.shows("used /session status");
  expect(await hasFocus(chat)).toBe(true);
  await status.getByRole("button", { name: "Dismiss" }).press("Enter");
  await status.waitFor({ state: "detached" });
  expect(await hasFocus(chat)).toBe(true);
  await chat.enter("Run the tests");
  expect(await hasFocus(chat)).toBe(true);
  await chat.send("/session status ");
  await chat.shows("used /session status");
  expect(await hasFocus(chat)).toBe(true);
});
