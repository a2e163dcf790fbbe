import { expect, test } from "vitest";
import { PNG } from "../support/images.ts";
import { FORMATS, startProviderBot } from "../support/providers/provider-bot.ts";
import { put } from "../workspace/fixture.ts";

test("an image that `read` gives beside another call's result reaches each provider in a request that it takes", async () => {
  const calls = ["shot.dat", "note.txt"].map((path) => ({ name: "read", input: { path } }));
  const steps = ["Hello.", ...FORMATS.flatMap(({ id }) => [{ calls }, `Seen by ${id}.`])];
  const { bot, providers } = await startProviderBot(FORMATS, {
    script: () => steps.shift(),
  });
  put(bot.workspace, { "shot.dat": PNG, "note.txt": "words" });
  const thread = await bot.spawned("hello");
  for (const [index, { id, models }] of FORMATS.entries()) {
    await bot.run(thread, "session model", { value: `${id}/${models[0]}` });
    bot.owner.say(thread, `look with ${id}`);
    await bot.shows(thread, new RegExp(`Seen by ${id}\\.\\n-# `));
    const body = JSON.stringify(providers[id].requests.at(-1).body);
    expect(body.split(PNG.toString("base64")).length - 1).toBe(index + 1);
  }
});
