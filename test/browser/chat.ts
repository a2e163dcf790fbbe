import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram, launchDemo } from "../playground/demo-process.ts";

export const DESKTOP = { viewport: { width: 1100, height: 720 } };
export const PHONE = { viewport: { width: 375, height: 720 }, isMobile: true, hasTouch: true };

const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** Starts the demo and opens its link. The test fails if the page throws or breaks its content security policy. */
export async function openDemo(device = DESKTOP, { withBrowser, ...options } = {}) {
  const executablePath = process.env.CHROMIUM || findProgram("chromium") || findProgram("chromium-browser");
  if (!executablePath) throw new Error("Install Chromium, or set CHROMIUM to the path of one.");
  const demo = launchDemo({ ...options, browser: withBrowser && executablePath });
  const browser = await chromium.launch({ executablePath, args: QUIET_FLAGS });
  const faults = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const page = await browser.newPage(device);
  // A task runs git and its check, while other suites share the machine.
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  await page.goto(String(await demo.link()));
  return new Chat(page, demo);
}

class Chat {
  constructor(page, demo) {
    this.page = page;
    this.demo = demo;
    this.input = page.getByRole("textbox", { name: "Message" });
  }

  /** Waits for the newest message with this text. */
  async shows(hasText) {
    const message = this.page.getByRole("article").filter({ hasText }).last();
    await message.waitFor().catch(async (cause) => {
      throw new Error(`No ${hasText} in:\n${await this.page.locator("body").innerText()}`, { cause });
    });
    return message;
  }

  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  /** Sends a message, or a whole command line as if it were pasted. */
  async send(text) {
    await this.input.fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Presses an entry of the sidebar. */
  async enter(name) {
    const drawer = this.page.getByRole("button", { name: "Show the channels" });
    if (await drawer.isVisible()) await drawer.click();
    await this.page.getByRole("navigation").getByRole("button", { name }).click();
  }

  async switchTo(name) {
    await this.enter(`Switch to ${name}`);
    await this.page.getByPlaceholder(` as ${name}`).waitFor();
  }
}
