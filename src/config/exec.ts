import { z } from "zod";
import { text, word } from "./values.ts";

const commandStarts = z.array(
  text
    .regex(
      /^[^;&|<>()$`*?"'\\\n]*$/,
      'must be the first words of one command, such as "npm test", with no quotes, wildcards or shell operators',
    )
    .overwrite((entry) => entry.replace(/\s+/g, " ")),
  { error: 'must be a list of commands, such as ["npm test", "git status"]' },
);

export const exec = z.strictObject({
  ask: word(["unsandboxed", "always", "off"]).default("unsandboxed").describe("Which commands need an approval."),
  allow: commandStarts.default([]).describe("Commands that start with these words run unasked."),
  alwaysAsk: commandStarts.default(["git push"]).describe("Commands that no rule or earlier answer allows."),
});
