import { setMaxListeners } from "node:events";
import { Events, type RESTPutAPIApplicationCommandsJSONBody, Routes } from "discord.js";
import { DAY, SECOND } from "../base/clock.ts";
import { messageOf, type Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { repeat, within } from "../base/waiting.ts";
import { DISCORD_ADDRESS } from "../domain/addresses.ts";
import { AgentConversations, sourcesFor } from "../sessions/agent-conversations.ts";
import { resumeMoves } from "../sessions/focus.ts";
import { requireOwnConversation } from "../sessions/ownership.ts";
import { checkResume } from "../sessions/reach.ts";
import { type Served, serveAll } from "../transport/contracts/contract.ts";
import { FRONT_SESSIONS } from "../transport/contracts/front-sessions.ts";
import { THREADS } from "../transport/contracts/threads.ts";
import type { Services } from "../transport/services.ts";
import { assembleBot, type Bot } from "./bot.ts";
import { connect, logIn } from "./connection.ts";
import { retryUntilReachable } from "./failures.ts";
import { commandsOf, type FrontFeature, type MakeFrontFeature } from "./feature.ts";
import { Inbound } from "./inbound/inbound.ts";
import { findRevisions } from "./inbound/revisions.ts";
import { inviteLink } from "./inspection.ts";
import { QUESTION_COMPONENTS } from "./interactions/answers.ts";
import { registrationOf } from "./interactions/command.ts";
import { Dispatcher } from "./interactions/dispatcher.ts";
import { messageRegistrationOf } from "./interactions/message-command.ts";
import { PAGE_BUTTONS } from "./interactions/page-buttons.ts";
import { SESSION_BUTTONS } from "./interactions/session-buttons.ts";
import { LiveUpdates } from "./outbox/live-updates.ts";
import { MessageWriter } from "./outbox/message-writer.ts";
import { Outbox } from "./outbox/outbox.ts";

/** The side of Bobbin that faces Discord. */
export interface Front {
  /** Resolves once online. `lost` resolves if Discord later shuts Bobbin out for good. */
  start(): Promise<{ lost: Promise<Refusal> }>;
  /** Gives the outbox `graceMs` to empty. It may be called at any time, also while `start` waits for Discord. */
  stop(graceMs: number): Promise<void>;
}

const BUILT_IN: FrontFeature = { components: { ...SESSION_BUTTONS, ...QUESTION_COMPONENTS, ...PAGE_BUTTONS } };

/** @param startedAt Messages from then on are answered, even at the very first start. */
export function createFront(services: Services, makeFeatures: MakeFrontFeature[], startedAt: number): Front {
  const { bus, clock, log } = services;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let running: { bot: Bot; outbox: Outbox; inbound: Inbound; features: FrontFeature[] } | undefined;

  return {
    async start() {
      const bot = assembleBot(await connect(services, stopping.signal));
      const writer = new MessageWriter(bot);
      const outbox = new Outbox(bot, writer, bot.bindings);
      const inbound = new Inbound(bot, startedAt);
      const live = new LiveUpdates(bot, writer, outbox);
      const features = [BUILT_IN, ...makeFeatures.map((make) => make(bot))];
      const commands = commandsOf(features);
      bot.commands.push(...commands);
      const messageCommands = features.flatMap((feature) => feature.messageCommands ?? []);
      const dispatcher = new Dispatcher(bot, features);
      running = { bot, outbox, inbound, features };

      await Promise.all([bot.bindings.load(), ...features.map((feature) => feature.load?.()), inbound.start()]);
      bot.client.once(Events.ClientReady, () =>
        serveAll(bus, DISCORD_ADDRESS, [
          ...contractsOf(bot),
          ...features.flatMap((feature) => feature.contracts ?? []),
        ]),
      );
      bus.subscribe("waiting", (signal) => live.react(signal));
      bus.subscribe("view", (view) => {
        bot.storeAlarm.noteUse(view.place.channelId);
        live.show(view);
      });
      bot.client.on(Events.InteractionCreate, (interaction) => {
        inBackground(log, "answering an interaction", dispatcher.dispatch(interaction));
      });

      const registered = registerCommands(bot, [
        ...registrationOf(commands),
        ...messageCommands.map(messageRegistrationOf),
      ]);
      const online = await logIn(bot);
      bus.publish("reconnected", {});
      // Unlike a resumed gateway session, a new one has missed events.
      bot.client.on(Events.ShardReady, () => bus.publish("reconnected", {}));
      await outbox.start();
      // Discord keeps the commands of the last start, so an outage of this one route need not hold Bobbin up.
      await within(clock, 2 * SECOND, registered);
      stopping.signal.throwIfAborted();
      for (const feature of features) feature.start?.();
      await resumeMoves(bot);
      repeat(clock, DAY, stopping.signal, () => inBackground(log, "pruning the store", services.prune()));
      log.info({ bot: bot.client.user?.tag, servers: bot.client.guilds.cache.size }, "Bobbin is online.");
      if (bot.client.guilds.cache.size === 0) {
        log.warn(`Bobbin is in no server yet. Invite it: ${inviteLink(bot.application)}`);
      }
      return online;
    },

    async stop(graceMs) {
      running?.bot.bindings.expiries.stop();
      for (const feature of running?.features ?? []) feature.stop?.();
      await running?.outbox.flush(graceMs);
      stopping.abort(new ShuttingDown());
      if (!running) return;
      running.bot.bindings.expiries.stop();
      await within(clock, SECOND, Promise.allSettled([running.inbound.close(), running.bot.client.destroy()]));
    },
  };
}

async function registerCommands(bot: Bot, body: RESTPutAPIApplicationCommandsJSONBody): Promise<void> {
  const { client, application, log, stopping } = bot;
  try {
    await retryUntilReachable(bot, () => client.rest.put(Routes.applicationCommands(application.id), { body }));
  } catch (error) {
    if (stopping.aborted) return;
    log.error(
      `Discord refused the slash commands (${messageOf(error)}). Bobbin runs on with those it had; restart it to try again.`,
    );
  }
}

function contractsOf(bot: Bot): Served[] {
  const conversations = new AgentConversations(bot);
  return [
    THREADS.servedBy({ openThread: (request) => bot.threads.open(request) }),
    FRONT_SESSIONS.servedBy({
      takeConversation: ({ key }) => conversations.take(key),
      findRevisions: ({ messages }) => findRevisions(bot, messages),

      async checkResume({ userId, place, resumeSessionId }) {
        const viewpoint = { bot, place, member: { id: userId } };
        await checkResume(viewpoint, resumeSessionId);
        await requireOwnConversation(viewpoint, resumeSessionId);
        return sourcesFor(viewpoint, resumeSessionId);
      },
    }),
  ];
}
