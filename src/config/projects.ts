import { posix } from "node:path";
import { z } from "zod";
import { localUrlOf } from "../domain/preview.ts";
import { DEFAULT_TIMEOUT_MINUTES } from "../domain/project.ts";
import { forge } from "./forge.ts";
import { hostList } from "./sandbox.ts";
import { discordId, flag, integer, name, text, word } from "./values.ts";

const pathInRepository = text
  .transform((path) => posix.normalize(path).replace(/\/$/, ""))
  .refine(
    (path) => !/^(\/|~|\.$|(\.\.|\.git)(\/|$))|[*\0]/i.test(path),
    'must name one file or folder inside the repository, such as ".env.local"',
  );

const preview = z.strictObject({
  run: text.describe("The command that serves the pages."),
  url: text
    .refine(localUrlOf, 'must be an address on localhost, such as "http://localhost:5173"')
    .transform((typed) => localUrlOf(typed)?.href ?? typed)
    .describe("Where it serves them, on localhost."),
  pages: z
    .array(
      text
        .refine((page) => !/^https?:/i.test(page), 'must be a path, such as "/cart"')
        .transform((page) => page.replace(/^\/?/, "/")),
      { error: 'must be a list of 1 to 8 paths, such as ["/", "/cart"]' },
    )
    .min(1)
    .max(8)
    .default(["/"])
    .describe("The paths to take pictures of."),
});

export const project = z.strictObject({
  source: text.regex(/^[^-]/, "must be a checkout or a git URL").describe("A checkout or a git URL."),
  channels: z
    .array(discordId, { error: 'must be a list of ids, such as ["123456789012345678"]' })
    .default([])
    .describe("The channels and forums where its tasks start."),
  agent: text.optional().describe("A coding agent, a native agent or provider/id. Unset: the default."),
  fallback: z
    .array(text, { error: 'must be a list of agents, such as ["codex"]' })
    .optional()
    .describe("Who takes a task over at a usage limit, in order. Unset: it waits."),
  base: text
    .regex(/^[^-+\s:*^~?[\\][^\s:*^~?[\\]*$/, 'must be the name of a branch, such as "main"')
    .optional()
    .describe("The branch that tasks start from. Unset: the remote's default, else the checkout's."),
  start: word(["mention", "message"]).default("mention").describe("message: each message or post starts a task."),
  plan: flag.default(false).describe("No file of a new task changes until a person approves its plan."),
  copy: z
    .array(pathInRepository, { error: 'must be a list of paths, such as [".env.local"]' })
    .default([])
    .describe("Ignored files that a worktree needs from the checkout."),
  setup: text.optional().describe("The command that makes a new worktree ready."),
  check: text.optional().describe("The command that a change must pass."),
  timeoutMinutes: integer(1, 1440).default(DEFAULT_TIMEOUT_MINUTES).describe("How long setup and check may each take."),
  fixAttempts: integer(0, 20).default(2).describe("How often a failed check goes back to the agent."),
  tests: z
    .array(text, { error: 'must be a list of globs, such as ["test/**"]' })
    .optional()
    .describe("Globs for its test files. Unset: the usual layouts."),
  proof: flag.default(true).describe("Runs extra checks to learn what a change's tests show."),
  quietSeconds: z
    .int()
    .min(0)
    .max(3600)
    .optional()
    .describe("How long a change rests before its proof, pictures and merge check. Unset: 20."),
  preview: preview.optional().describe("Shows before and after on the card, for the pages that a change alters."),
  review: text.optional().describe("The agent or provider/id that reviews a change once it has passed."),
  sandbox: flag.default(true).describe("Confines its sessions, with setup and check."),
  network: hostList.default([]).describe("Added to sandbox.network."),
  ship: word(["merge", "pr"]).optional().describe("The only way to ship. Unset: each that is possible."),
  forge: forge.optional().describe("Where its pull requests open."),
});

export const projects = z.record(name, project).default({}).describe("Repositories that tasks start on, by name.");

export const people = z
  .record(
    discordId,
    z.strictObject({
      name: text.regex(/^[^<>\n]+$/, "must be a name, without < or >").describe("The author's name in a commit."),
      email: text.regex(/^[^<>\s]+@[^<>\s]+$/, "must be an email address").describe("The author's address."),
    }),
  )
  .default({})
  .describe("Who people are in git, by Discord id.");
