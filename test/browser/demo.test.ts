import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchDemo } from "../playground/demo-process.ts";
import { DESKTOP, openDemo, PHONE } from "./chat.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a newcomer spawns, follows up, approves, sets the idle time and unfocuses", async () => {
  const chat = await openDemo();
  const { page } = chat;
  await page.getByText("Scripted model", { exact: true }).waitFor();

  await chat.input.pressSequentially("/spaw");
  await page.getByRole("option", { name: "/subagents spawn" }).click();
  await page.keyboard.type("task:Explain this project label:Tour");
  await chat.press("+ model");
  await page.getByRole("option", { name: "demo/scripted" }).click();
  await page.keyboard.press("Enter");
  await chat.press("#Tour", await chat.shows("used /subagents spawn"));
  await chat.shows("success");
  expect(await (await chat.shows("splits a bill")).locator("pre").innerText()).toContain("export function split");

  await chat.send("Now run the tests");
  const approval = await chat.shows("Allow once");
  expect(await approval.locator("pre").innerText()).toBe("node test.js");
  await chat.press("Allow once", approval);
  await chat.shows("Allowed once by @owner");
  await chat.shows("900 / 3 gives 300,300,300");
  expect(await page.getByRole("button", { name: "Allow once" }).count()).toBe(0);

  await chat.input.pressSequentially("/session idle ");
  await page.getByRole("option").first().waitFor();
  await page.keyboard.type("90m");
  await page.keyboard.press("Enter");
  await chat.shows(/used \/session idle.*1h ?30m/s);
  await chat.press("/session status");
  const status = await chat.shows(/used \/session status.*idle 1h ?30m.*Only you can see this/s);
  expect(await status.locator("time.relative").innerText()).toMatch(/^in \d hours?$/);
  await chat.press("Dismiss", status);
  await status.waitFor({ state: "detached" });

  await chat.send("/unfocus ");
  await chat.shows(/used \/unfocus.*Unbound/s);
  await page.reload();
  await chat.enter("Tour");
  await chat.shows("Allowed once by @owner");
});

test("on a phone, one tap fans out to three threads, and nothing is wider than the screen", async () => {
  const chat = await openDemo(PHONE);
  const { page } = chat;
  await chat.press("Fan out to three agents");
  await chat.shows("success");
  const summary = await (await chat.shows("Each reviewer")).innerText();
  for (const reviewer of ["Logic:", "Tests:", "Docs:"]) expect(summary).toContain(reviewer);

  await chat.enter("Docs");
  await chat.shows("who pays the odd cent");
  await chat.send(`${"wide".repeat(100)}\n\`\`\`\n${"wide".repeat(100)}\n\`\`\``);
  await chat.shows("I know only a few requests");
  const overflows = (node) => node.scrollWidth > node.clientWidth;
  for (const selector of ["html", ".timeline"]) expect(await page.locator(selector).evaluate(overflows)).toBe(false);
});

test("text stays text, Markdown is drawn, and files go both ways", async () => {
  const chat = await openDemo();
  const { page } = chat;
  const html = "<img src=x onerror=alert(1)> <b>bold</b> [click](javascript:alert(1))";
  await chat.send(html);
  const inert = (await chat.shows("onerror")).locator(".content");
  expect(await inert.innerText()).toBe(html);
  expect(await inert.locator("img, b, a").count()).toBe(0);

  await chat.send("**bold *both*** snake_case_name \\*kept\\* `**raw**` ~~gone~~ <t:86400:R>\n-# small\n> quoted");
  const drawn = await chat.shows("snake_case_name *kept*");
  const expected = { "strong em": "both", code: "**raw**", s: "gone", ".subtext": "small", blockquote: "quoted" };
  for (const [selector, words] of Object.entries(expected))
    expect(await drawn.locator(selector).innerText()).toBe(words);
  expect(await drawn.locator("time.relative").innerText()).toMatch(/days ago$/);

  await chat.send("@bobbin send me a file");
  const [download] = await Promise.all([page.waitForEvent("download"), chat.press("Download split.js")]);
  expect(readFileSync(await download.path(), "utf8")).toContain("export function split");
  await chat.shows("as it stands now");

  await chat.enter("Bobbin");
  await page.locator("input[type=file]").setInputFiles([
    { name: "<b>notes.txt", mimeType: "text/plain", buffer: Buffer.from("déjà vu") },
    { name: "pixel.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") },
  ]);
  await chat.press("Send");
  await chat.shows("<b>notes.txt");
  await chat.shows("Your file is in my workspace");
  await expect.poll(() => page.getByAltText("pixel.png").evaluate((image) => image.naturalWidth)).toBe(1);
  const saved = readdirSync(chat.demo.temp, { recursive: true }).find((path) => path.endsWith("notes.txt"));
  expect(readFileSync(join(chat.demo.temp, saved), "utf8")).toBe("déjà vu");
});

test("an installed agent is offered, streams, asks with buttons and modals, and ends with the demo", async () => {
  const chat = await openDemo(DESKTOP, { agent: "qwen" });
  const { page, demo } = chat;
  await chat.press("Ask qwen");
  await chat.shows("success");

  await chat.send("[[ask]]");
  await chat.press("blue", await chat.shows("Which colour?"));
  await chat.shows('Answer: accept {"colour":"blue"}');
  await chat.send("[[status]]");
  const pid = Number(/pid=(\d+)/.exec(await (await chat.shows("pid=")).innerText())[1]);

  await chat.send("[[say Half an answer]] [[hang]]");
  await page.getByText("Half an answer", { exact: true }).waitFor();
  await page.getByText("Bobbin is typing…").waitFor();
  await chat.send("And then this");
  await (await chat.shows("And then this")).locator(".reaction").waitFor();
  await chat.send("/stop ");
  await chat.shows(/stopped.*Stopped by/s);

  await chat.send("[[form]]");
  await chat.press("Answer");
  const modal = page.getByRole("dialog", { name: "Tell me more" });
  await modal.getByLabel("Name").fill("Ada");
  await modal.getByLabel("Age").fill("36");
  for (const menu of await modal.locator("select").all()) await menu.selectOption({ index: 1 });
  await chat.press("Submit", modal);
  await chat.shows(/Answered by @owner: Ada, 36/);

  demo.child.kill("SIGINT");
  expect(await demo.exitCode).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
  expect(readdirSync(demo.temp)).toEqual([]);
  await page.getByRole("alert").filter({ hasText: "The demo has stopped" }).waitFor();
  await chat.send("still there?");
  await expect.poll(() => chat.input.inputValue()).toBe("still there?");

  await page.goto("about:blank");
  const next = await launchDemo().link();
  await page.goto(next.origin);
  expect(await page.getByRole("alert").innerText()).toContain("Open the whole link");
  await page.goto(String(next));
  await chat.input.waitFor();
});
