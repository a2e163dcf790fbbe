import { expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";

async function startTeam(script = echo) {
  const bot = await startBot({ script, start: false });
  const [ann, bob, cy, stranger] = ["ann", "bob", "cy", "stranger"].map((name) => bot.discord.addPerson(name));
  bot.configure({ channels: { discord: { allowFrom: [ann.id, bob.id, cy.id] } } });
  await bot.start();
  return { bot, ann, bob, cy, stranger };
}

const pinged = ({ mentions }) => mentions.map(({ id }) => id);

test("once accepted, the running task, the schedules and the thread are the other person's", async () => {
  const { opened, open } = gate();
  const { bot, ann, bob } = await startTeam((request) => opened.then(() => echo(request)));
  const thread = await bot.spawn("slow", { label: "Job" }, { by: ann });
  await eventually(() => bot.model.requests.length === 1);
  await ann.command(thread, "schedule add", { task: "later", when: "1h" });

  const offer = await ann.command(thread, "session transfer", { to: bob.id });
  expect(pinged(offer.message)).toEqual([bob.id]);
  expect((await bob.click(offer.message, "Accept")).content).toBe(
    `**Job** has passed from <@${ann.id}> to <@${bob.id}>.`,
  );
  open();
  expect(pinged(await bot.shows(thread, "**success**"))).toEqual([bob.id]);

  await bot.restart();
  bot.clock.advance(HOUR);
  expect(pinged(await bot.shows(thread, "**success**", 2))).toEqual([bob.id]);
  const usage = await bot.run(bot.general, "usage");
  expect(usage).toContain(bob.id);
  expect(usage).not.toContain(ann.id);
  expect((await ann.command(thread, "unfocus")).content).toContain(`Only <@${bob.id}>`);

  const elsewhere = bot.discord.addChannel({ name: "elsewhere" });
  expect((await bob.command(elsewhere, "search", { query: "slow" })).content).toContain("**Job**");
  expect((await ann.command(elsewhere, "search", { query: "slow" })).content).toContain("No session");
});

test("only whoever may unfocus it offers it, only to an allowed person, who alone accepts", async () => {
  const { bot, ann, bob, cy, stranger } = await startTeam();
  const thread = await bot.spawned("hello", {}, { by: ann });
  const offer = (by, to) => by.command(thread, "session transfer", { to: to.id });
  expect((await offer(bob, bob)).content).toContain(`Only <@${ann.id}>`);
  expect((await offer(ann, stranger)).content).toContain("may not use this bot");
  expect((await offer(ann, ann)).content).toContain("already belongs");
  expect((await offer(ann, { id: bot.discord.botId })).content).toContain("A bot cannot");

  const declined = await offer(ann, bob);
  expect((await cy.click(declined.message, "Accept")).content).toContain(`Only <@${bob.id}>`);
  expect((await cy.click(declined.message, "Decline")).content).toContain(`Only <@${ann.id}>`);
  expect((await bob.click(declined.message, "Decline")).content).toContain("declined");

  const [first, second] = [await offer(ann, bob), await offer(ann, cy)];
  expect((await cy.command(bot.discord.addChannel({ name: "x" }), "search", { query: "hello" })).content).toContain(
    "No session",
  );
  await cy.click(second.message, "Accept");
  expect((await bob.click(first.message, "Accept")).content).toContain("changed hands");
  expect((await cy.command(bot.discord.addChannel({ name: "y" }), "search", { query: "hello" })).content).toContain(
    `<#${thread}>`,
  );
});
