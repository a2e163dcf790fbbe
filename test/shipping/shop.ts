import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { call, eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { git, writeFiles } from "../support/repository.ts";

/** Obeys `[[edit PATH TEXT]]`, as the scripted agent does. */
export function editingModel({ prompt, messages }) {
  const [, path, text] = /\[\[edit (\S+) (.*?)\]\]/.exec(prompt) ?? [];
  return path && messages.at(-1).role !== "tool" ? call("write", { path, content: `${text}\n` }) : "Done.";
}

export const labelsOf = ({ components = [] }) => components.flatMap((row) => row.components.map(({ label }) => label));

/** What a person does with a task's card. */
export function cardsOf(bot) {
  /** Waits for a card that offers Merge, below the message `after`. */
  const mergeable = (thread, after = "0") =>
    eventually(() => {
      const last = bot.posts(thread).at(-1);
      if (last && BigInt(last.id) > BigInt(after) && labelsOf(last).includes("Merge")) return last;
      throw new Error(`No card offers Merge:\n${[...bot.texts(thread), ...bot.errors()].join("\n---\n")}`);
    });
  return {
    mergeable,
    edit: (thread, path, text) => mergeable(thread, bot.owner.say(thread, `[[edit ${path} ${text}]]`).id),
    async tapMerge(card, message, by = bot.owner) {
      return by.submitModal(await by.click(card, "Merge"), { message });
    },
  };
}

/** The project `shop`, with an agent of that runtime. It is confined only where `project` says so. */
export async function startShop({ runtime = "native", project, config, ...options } = {}) {
  const shop = await startProject({
    script: editingModel,
    project: {
      sandbox: false,
      agent: runtime === "acp" ? "scripted" : undefined,
      ...project,
    },
    config(bot) {
      const home = join(bot.folder, "agent");
      mkdirSync(home);
      const scripted = {
        command: process.execPath,
        args: [SCRIPTED_AGENT],
        env: { SCRIPTED_HOME: home },
        state: [home],
      };
      return { acp: { permissionMode: "approve-all", agents: { scripted } }, ...config?.(bot) };
    },
    ...options,
  });
  const { bot, checkout, remote, startTask } = shop;
  const cards = cardsOf(bot);
  const base = options.hasRemote === false ? checkout : remote;
  return {
    ...shop,
    ...cards,
    /** Starts a task that writes one file, and waits for its card. */
    async task(path, text, by) {
      const thread = await startTask(`[[edit ${path} ${text}]]`, by);
      return { thread, card: await cards.mergeable(thread) };
    },
    subjects: () => git(base, "log", "--format=%s", "main").split("\n"),
    onBase: (path) => git(base, "show", `main:${path}`),
    worktrees: () =>
      [...git(checkout, "worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)]
        .slice(1)
        .map(([, path]) => path),
    hook(name, script) {
      writeFiles(remote, { [`hooks/${name}`]: `#!/bin/sh\n${script}\n` });
      chmodSync(join(remote, "hooks", name), 0o755);
    },
  };
}

/** A place in a shell script where it waits until the test lets it go on. */
export function shellGate() {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const [reached, open] = [join(folder, "reached"), join(folder, "open")];
  return {
    line: `touch ${reached}; until [ -e ${open} ] || [ ! -d ${folder} ]; do sleep 0.02; done`,
    reached: () => eventually(() => existsSync(reached)),
    open: () => writeFileSync(open, ""),
  };
}

/** Runs `line` only in the merge queue's checkout. */
export const inQueue = (line) => `case "$PWD" in */merge-*) ${line};; esac`;
