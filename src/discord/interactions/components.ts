import type {
  APIModalInteractionResponseCallbackData,
  MessageComponentInteraction,
  ModalSubmitInteraction,
} from "discord.js";
import { Refusal } from "../../base/errors.ts";
import { within } from "../../base/waiting.ts";
import type { Session } from "../../domain/session.ts";
import type { Bot } from "../bot.ts";
import { timeOf } from "../connection.ts";
import { type ComponentAction, customId, type Row } from "../view/message.ts";
import { answerQuestion } from "./answers.ts";
import type { Context } from "./command.ts";
import { acknowledge, DEFER_AFTER, explain, insist, messagesOf } from "./responder.ts";

export type ComponentInteraction = MessageComponentInteraction | ModalSubmitInteraction;

/** What a click does to the message that was clicked: its buttons go, and a line says what happened. */
export interface ClickResult {
  /** Added to the message. Absent where the outbox is about to rewrite it anyway. */
  note?: string;
  /** Takes the place of the message's text. */
  content?: string;
  /** Take the place of its buttons. */
  components?: Row[];
  /** Opens over the message, which stays as it is. */
  modal?: APIModalInteractionResponseCallbackData;
}

type Handler = (
  context: Context,
  session: Session,
  interaction: ComponentInteraction,
  detail?: string,
) => Promise<ClickResult>;

function refuseIfAnsweredSince(session: Session, { message }: ComponentInteraction, advice: string): void {
  if (session.lastStatus === "success" && (session.lastTurnAt ?? 0) > (message?.createdTimestamp ?? 0)) {
    throw new Refusal(`This button has lapsed: the session has answered since. ${advice}`);
  }
}

const SESSION_BUTTONS: Partial<Record<ComponentAction, Handler>> = {
  async stop({ bot, member }, session, _, turnId) {
    const activity = await bot.fleet.workerOf(session).activity({});
    // A turn shows as running until its last post is out.
    if (!activity.some((each) => each.turnId === turnId) && !(await bot.store.outbox.get(`${turnId}/end`)))
      throw new Refusal("This button has lapsed: that turn is over.");
    await bot.fleet.workerOf(session).stop({ key: session.key, by: member.name });
    return {};
  },

  async resume({ bot, member, place, cause }, session) {
    const elsewhere = bot.bindings.of(session.key)?.place.channelId;
    if (elsewhere) throw new Refusal(`This button has lapsed: the session is bound to <#${elsewhere}>.`);
    if (bot.bindings.at(place.channelId)) throw new Refusal("This button has lapsed: another session is bound here.");
    await bot.inbound.run(place.channelId, () => bot.bindings.bind(session, place, member.id, timeOf(cause)));
    return { note: `Resumed by <@${member.id}> · ${bot.threads.timersAt(place)}` };
  },

  async continue({ bot, member, place }, session, interaction) {
    const { message } = interaction;
    refuseIfAnsweredSince(session, interaction, "Write what it should do next.");
    const author = { id: member.id, name: member.name };
    const text = "You were interrupted. Continue where you left off.";
    const mail = { id: `continue/${message?.id}`, sessionKey: session.key, text, at: bot.clock.now(), author, place };
    await bot.fleet.send(session, { ...mail, kind: "message", payer: member.id });
    return { note: `Continued by <@${member.id}>` };
  },

  async "start-afresh"({ bot, member }, session, interaction) {
    refuseIfAnsweredSince(session, interaction, "`/session reset` starts afresh.");
    await bot.fleet.workerOf(session).reset({ key: session.key, by: member.name });
    return { note: `Started afresh by <@${member.id}>. Send your message again.` };
  },
};

function turnPage({ bot, member }: Context, id: string, index: number): ClickResult {
  const page = bot.pager.turn(id, index, member.id);
  if (!page) return { note: "These pages have lapsed. Run the command again." };
  return { content: page.text, components: page.components };
}

async function act(interaction: ComponentInteraction, context: Context): Promise<ClickResult> {
  const { bot, member, place } = context;
  const [action = "", id = "", detail] = interaction.customId.split(":");
  if (action === "page") return turnPage(context, id, Number(detail));
  const handler = Object.entries(SESSION_BUTTONS).find(([name]) => name === action)?.[1];
  if (!handler) return answerQuestion(context, interaction, id, detail);
  bot.access.requirePrompt(member, place);
  const session = await bot.store.sessions.get(id);
  if (!session) throw new Refusal("This button has lapsed: its session no longer exists.");
  return handler(context, session, interaction, detail);
}

export async function handleComponent(
  bot: Bot,
  interaction: ComponentInteraction,
  admit: () => Promise<Context>,
): Promise<void> {
  const outcome = admit()
    .then((context) => act(interaction, context))
    .catch((error: unknown) => explain(bot, error));
  // Discord opens a modal only as a click's first response.
  const opensModal = interaction.isButton() && interaction.customId.startsWith(customId("form", ""));
  if (!opensModal && (await within(bot.clock, DEFER_AFTER, outcome)) === undefined) {
    await acknowledge(bot, interaction, "deferred", () => interaction.deferUpdate());
  }
  const reply = (request: () => Promise<unknown>): Promise<void> => acknowledge(bot, interaction, "replied", request);
  const result = await outcome;
  if (typeof result === "string") {
    const [refusal] = messagesOf(bot, result, false);
    if (!interaction.deferred) return reply(() => interaction.reply(refusal));
    return void (await insist(bot, () => interaction.followUp(refusal)));
  }
  const { modal } = result;
  if (modal && interaction.isButton()) return reply(() => interaction.showModal(modal));
  const content = result.content ?? (result.note && `${interaction.message?.content}\n-# ${result.note}`);
  const change = { content, components: result.components ?? [] };
  if (interaction.deferred) await insist(bot, () => interaction.editReply(change));
  else if (interaction.isMessageComponent() || interaction.isFromMessage())
    await reply(() => interaction.update(change));
}
