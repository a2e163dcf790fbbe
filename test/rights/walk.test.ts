import { expect, onTestFinished, test, vi } from "vitest";
import { FRONT_FEATURES } from "../../bin/front-features.ts";
import { commandsOf, componentsOf } from "../../src/discord/feature.ts";
import { QUESTION_COMPONENTS } from "../../src/discord/interactions/answers.ts";
import { PAGE_BUTTONS } from "../../src/discord/interactions/page-buttons.ts";
import { SESSION_BUTTONS } from "../../src/discord/interactions/session-buttons.ts";
import { ACTIONS, namesIn } from "../../src/domain/actions.ts";
import { placeAudience } from "../../src/domain/audience.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { startShop } from "../e2e/task-bot.ts";

const RAN = "It ran.";

/** Written out, so that the table is not tested against itself. What is not listed is for anybody who may prompt. */
const FOR_OWNERS = `/session reset, /session model, /session queue, /session idle, /session max-age, /session delete,
  /session transfer, /unfocus, /acp close, /acp model, /acp mode, /acp command, /acp terminal, /undo, /redo, /discard,
  /schedule pause, /schedule resume, /schedule remove, /rules remove, start-afresh, change:undo, change:redo,
  change:discard, change:confirm, change:restore, update-base, continue-with:menu, continue-with:choose,
  earlier-change, pr:resolve, race:keep, delete, transfer:no`.split(/,\s+/);
/** The bot's owner is the only approver here, and the person to whom the transfer is offered. */
const FOR_BOT_OWNER = `/access add, /access remove, /access list, /admin status, /admin reload, /project add,
  /project remove, /ship, ship, revert, pr:merge, project-proposal, project-trial, run-unconfined, allow-host,
  transfer:yes`.split(/,\s+/);

/** Starts a bot, and gives the commands and buttons that its dispatcher holds. */
async function startWatched() {
  const features = [{ components: { ...SESSION_BUTTONS, ...QUESTION_COMPONENTS, ...PAGE_BUTTONS } }];
  const makers = [...FRONT_FEATURES];
  onTestFinished(() => {
    FRONT_FEATURES.splice(0, Infinity, ...makers);
    vi.restoreAllMocks();
  });
  const fronts = [];
  makers.forEach((make, index) => {
    FRONT_FEATURES[index] = (parts) => {
      fronts.push(parts);
      features.push(make(parts));
      return features.at(-1);
    };
  });
  const people = {};
  const shop = await startShop("acp", {
    config({ discord, owner }) {
      for (const name of ["stranger", "member", "owner"]) people[name] = discord.addPerson(name);
      return { channels: { discord: { allowFrom: [people.member.id, people.owner.id], approvers: [owner.id] } } };
    },
  });
  const commands = commandsOf(features).flatMap((command) =>
    command.actions ? command.actions.map((each) => [`${command.name} ${each.name}`, each]) : [[command.name, command]],
  );
  const buttons = Object.entries(componentsOf(features)).flatMap(([prefix, each]) =>
    each.acts ? Object.entries(each.acts).map(([act, button]) => [`${prefix}:${act}`, button]) : [[prefix, each]],
  );
  const menus = features.flatMap(({ messageCommands = [] }) => messageCommands);
  return { ...shop, front: fronts[0], people: { ...people, "bot's owner": shop.bot.owner }, commands, buttons, menus };
}

test("every command and button has a row, and holds to it whether or not the thread is bound", async () => {
  const { bot, front, people, commands, buttons, menus, spawned, cardIn } = await startWatched();
  const all = [...[...commands, ...buttons].map(([, each]) => each), ...menus];
  const named = new Set(all.flatMap(({ does }) => namesIn(does)));
  // The last two depend on what a worker finds out.
  expect([...named, "agent.loosen", "agent.take-conversation"].sort()).toEqual(Object.keys(ACTIONS).sort());

  const thread = await spawned("[[edit cart.txt first]] [[say One.]]", {}, { by: people.owner });
  await cardIn(thread, "1 file ·");
  const [message] = bot.posts(thread);
  const { sessionKey, worker } = front.bindings.at(thread);
  const id = sessionIdOf(sessionKey);
  const { content } = await people.owner.command(thread, "schedule add", { task: "later", when: "9h" });
  const [, shortId] = /`(\w{8})`/.exec(content);
  const [by, place] = [
    { id: people.owner.id, name: "owner" },
    { channelId: bot.general, guildId: bot.discord.guildId },
  ];
  const rule = { id: shortId, command: "make", folder: bot.workspace, audiences: [placeAudience(place)], by, at: 0 };
  await front.store.rules.save(rule);
  await front.store.races.saveSettled({
    id,
    worker,
    project: "shop",
    place,
    by,
    title: "",
    baseCommit: "",
    entrants: [],
  });

  // No handler checks a right, so leaving them out lets everybody try everything on the same task.
  for (const [, each] of commands) vi.spyOn(each, "run").mockResolvedValue(RAN);
  for (const [, each] of buttons) vi.spyOn(each, "run").mockResolvedValue({ reply: RAN });

  const samples = { target: id, id: shortId, duration: "1h", value: "steer", name: "x" };
  const valuesOf = ({ options = {} }) =>
    Object.fromEntries(
      Object.entries(options)
        .filter(([name, { required }]) => required || name in samples)
        .map(([name, { type }]) => [name, samples[name] ?? (type === "string" ? "1" : bot.owner.id)]),
    );
  function tap(person, name) {
    const [prefix, act = "x"] = name.split(":");
    const details = prefix === "transfer" ? [act, id, by.id, bot.owner.id] : [id, act, "0"];
    const button = { type: 2, style: 2, label: name, custom_id: [prefix, ...details].join(":") };
    return person.click({ ...message, components: [{ type: 1, components: [button] }] }, name);
  }
  async function whoGetsThrough(name, use) {
    const through = [];
    for (const [role, person] of Object.entries(people)) {
      const { content } = await use(person);
      if (role === "stranger") expect(content, name).toMatch(/^You may not use this bot/);
      else if (content === RAN) through.push(role);
      else
        expect(content, name).toMatch(/^(Only |No (session|coding agent) is bound here|This session has no worktree)/);
    }
    return through;
  }
  const expected = (name) =>
    ["member", "owner", "bot's owner"].slice(FOR_BOT_OWNER.includes(name) ? 2 : FOR_OWNERS.includes(name) ? 1 : 0);

  for (const isBound of [true, false]) {
    if (!isBound) await front.bindings.unbind(thread);
    for (const [line, command] of commands) {
      const [name, values] = [`/${line}`, valuesOf(command)];
      const through = await whoGetsThrough(name, (person) => person.command(thread, line, values));
      // What is typed in an unbound thread goes to that thread's own session, which is nobody's.
      if (!isBound && FOR_OWNERS.includes(name) && !values.target && !values.id)
        expect(
          through.filter((role) => role !== "bot's owner"),
          name,
        ).toEqual([]);
      else expect(through, name).toEqual(expected(name));

      for (const [option, { suggest }] of Object.entries(command.options ?? {})) {
        for (const person of suggest ? [people.stranger, ...(FOR_BOT_OWNER.includes(name) ? [people.member] : [])] : [])
          expect(await person.autocomplete(thread, line, option, ""), `${name} ${option}`).toEqual([]);
      }
    }
    for (const [name] of buttons)
      expect(await whoGetsThrough(name, (person) => tap(person, name)), name).toEqual(expected(name));
    for (const { name } of menus) {
      expect((await people.stranger.messageCommand(message, name)).content).toMatch(/^You may not use this bot/);
      expect((await people.member.messageCommand(message, name)).modal).toBeDefined();
    }
    expect(await people.owner.autocomplete(thread, "session delete", "target", "")).toHaveLength(1);
  }
}, 60_000);
