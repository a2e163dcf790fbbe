import { expect, test } from "vitest";
import { call } from "../support/bot.ts";
import { FORMATS, startProviderBot } from "../support/providers/provider-bot.ts";
import { doctor } from "./run-doctor.ts";

const script = ({ results }) => (results.length > 0 ? "It is marigold." : call("read", { path: "word.txt" }));

test.for(FORMATS)("the live check's tool call and its result pass the rules of $id", async (format) => {
  const { bot, providers } = await startProviderBot([format], { script, start: false });
  const { failures, text } = await doctor(bot, {}, { live: bot.general });
  expect(failures).toEqual([]);
  expect(text).toContain("calls a tool, and answers from its result");
  expect(providers[format.id].requests.map(({ results }) => results.length)).toEqual([0, 1]);
});
