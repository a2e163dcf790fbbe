import {
  type AutocompleteInteraction,
  type Channel,
  type ChatInputCommandInteraction,
  GuildMember,
  type Interaction,
  type MessageContextMenuCommandInteraction,
} from "discord.js";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { within } from "../../base/waiting.ts";
import { notAllowed } from "../access.ts";
import type { Bot } from "../bot.ts";
import { placeOf, timeOf } from "../connection.ts";
import { forAtMost, unlessRefused } from "../failures.ts";
import { commandsOf, componentsOf, type FrontFeature } from "../feature.ts";
import { TOO_FAST } from "../rate-limit.ts";
import { storeTroubleText } from "../store-alarm.ts";
import { type ActSteps, runCommand, runComponent } from "./acts.ts";
import { handleComponent } from "./clicks.ts";
import type { Action, Command, Context, Form, Reply, Suggestion } from "./command.ts";
import { valueOfOption } from "./command.ts";
import {
  type ClickResult,
  type Component,
  type ComponentInteraction,
  type Components,
  findComponent,
} from "./component.ts";
import { authorize, requireEligible } from "./guard.ts";
import { handleMessageCommand, type MessageCommand } from "./message-command.ts";
import { explain, respond } from "./responder.ts";

const MOST_SUGGESTIONS = 25;
const LONGEST_CHOICE = 100;
const SUGGEST_WITHIN = 2.5 * SECOND;
const IDS_REMEMBERED = 1000;
const NO_SUCH_COMMAND = "This command no longer exists. Restart Discord to refresh its list.";

/** Checks each interaction against the table of actions, and passes it to its command or button. */
export class Dispatcher {
  /** Discord may deliver an event twice. */
  readonly #handled = new Set<string>();
  readonly #bot: Bot;
  readonly #commands: Command[];
  readonly #components: Components;
  readonly #messageCommands: MessageCommand[];
  readonly #steps: ActSteps[];

  constructor(bot: Bot, features: FrontFeature[]) {
    this.#bot = bot;
    this.#commands = commandsOf(features);
    this.#components = componentsOf(features);
    this.#messageCommands = features.flatMap((feature) => feature.messageCommands ?? []);
    this.#steps = features;
  }

  async dispatch(interaction: Interaction): Promise<void> {
    if (this.#handled.has(interaction.id)) return;
    const [oldest = ""] = this.#handled.add(interaction.id);
    if (this.#handled.size > IDS_REMEMBERED) this.#handled.delete(oldest);

    if (interaction.isAutocomplete()) {
      const suggesting = this.#suggest(interaction).catch((error: unknown) => {
        this.#bot.log.debug(`No suggestions: ${explain(this.#bot, error)}`);
        return [];
      });
      await interaction.respond((await within(this.#bot.clock, SUGGEST_WITHIN, suggesting)) ?? []);
    } else if (interaction.isChatInputCommand()) {
      const action = this.#actionOf(interaction);
      await respond(this.#bot, interaction, action?.isPublic ?? false, this.#run(interaction, action));
    } else if (interaction.isMessageContextMenuCommand()) {
      await handleMessageCommand(this.#bot, interaction, this.#formFor(interaction));
    } else if (interaction.isMessageComponent() || interaction.isModalSubmit()) {
      const [prefix = "", ...details] = interaction.customId.split(":");
      const component = findComponent(this.#components, prefix, details);
      await handleComponent(this.#bot, component, interaction, () => this.#click(interaction, component));
    }
  }

  async #run(interaction: ChatInputCommandInteraction, action: Action | undefined): Promise<Reply | Form> {
    const context = await this.#admit(interaction);
    if (!action) throw new Refusal(NO_SUCH_COMMAND);
    const values = Object.keys(action.options ?? {}).map((name) => [
      name,
      valueOfOption(interaction.options.get(name)),
    ]);
    const name = `/${interaction.commandName} ${interaction.options.getSubcommand(false) ?? ""}`.trim();
    return runCommand(this.#steps, context, name, action, Object.fromEntries(values));
  }

  async #click(interaction: ComponentInteraction, component: Component | undefined): Promise<ClickResult> {
    const context = await this.#admit(interaction);
    if (!component) throw new Refusal("This button has lapsed: Bobbin no longer has what it belongs to.");
    return runComponent(this.#steps, context, component, interaction);
  }

  async #formFor(interaction: MessageContextMenuCommandInteraction): Promise<ReturnType<MessageCommand["form"]>> {
    const context = await this.#admit(interaction);
    const command = this.#messageCommands.find(({ name }) => name === interaction.commandName);
    if (!command) throw new Refusal(NO_SUCH_COMMAND);
    await authorize(context, command, undefined);
    return command.form(context, interaction.targetId);
  }

  async #suggest(interaction: AutocompleteInteraction): Promise<Suggestion[]> {
    const action = this.#actionOf(interaction);
    const { name, value: typed } = interaction.options.getFocused(true);
    const context = await this.#contextOf(interaction);
    if (!action) return [];
    requireEligible(context, action.does);
    const others = Object.keys(action.options ?? {}).map((other) => [other, interaction.options.get(other)?.value]);
    const all = (await action.options?.[name]?.suggest?.(context, typed, Object.fromEntries(others))) ?? [];
    const wanted = typed.trim().toLowerCase();
    const fits = ({ name, value, isMatched = false }: Suggestion): boolean =>
      isMatched || name.toLowerCase().includes(wanted) || value.toLowerCase().startsWith(wanted);
    return all
      .filter((suggestion) => fits(suggestion) && suggestion.value && suggestion.value.length <= LONGEST_CHOICE)
      .filter(({ value }) => this.#bot.settings.secrets.hide(value) === value)
      .slice(0, MOST_SUGGESTIONS)
      .map(({ name, value }) => ({
        name: oneLine(this.#bot.settings.secrets.hide(name), LONGEST_CHOICE) || value,
        value,
      }));
  }

  #actionOf({ commandName, options }: ChatInputCommandInteraction | AutocompleteInteraction): Action | undefined {
    const command = this.#commands.find(({ name }) => name === commandName);
    if (!command || !("actions" in command)) return command;
    return command.actions.find(({ name }) => name === options.getSubcommand(false));
  }

  async #admit(interaction: Interaction | ComponentInteraction): Promise<Context> {
    const { health, rateLimit, access } = this.#bot;
    const context = await this.#contextOf(interaction);
    if (rateLimit.excess(context.member.id) > 0) throw new Refusal(TOO_FAST);
    const trouble = await health.lastingTrouble();
    if (trouble) {
      if (!access.mayPrompt(context.member, context.place)) throw new Refusal(notAllowed(context.member.id));
      throw new Refusal(`That was not done. ${storeTroubleText(trouble)}`);
    }
    return context;
  }

  async #contextOf(interaction: Interaction | ComponentInteraction): Promise<Context> {
    const bot = this.#bot;
    const { id, user, member, guildId, channelId, memberPermissions } = interaction;
    if (!bot.access.serves({ guildId: guildId ?? undefined })) {
      throw new Refusal(
        `Bobbin does not serve this server. Its operator can add \`"${guildId}"\` to \`channels.discord.guilds\`.`,
      );
    }
    const fetching = (): Promise<Channel | null> => bot.client.channels.fetch(channelId ?? "");
    const channel =
      guildId && channelId
        ? (interaction.channel ?? (await unlessRefused(bot, fetching, forAtMost(MINUTE))))
        : undefined;
    if (!channelId || (guildId && !channel))
      throw new Refusal("Bobbin cannot see this channel. Give it View Channel here.");
    const isCached = member instanceof GuildMember;
    return {
      bot,
      cause: id,
      askedAt: timeOf(id),
      place: channel ? placeOf(channel) : { channelId },
      member: {
        id: user.id,
        name: (isCached ? member.nickname : member?.nick) ?? user.displayName,
        roles: isCached ? [...member.roles.cache.keys()] : (member?.roles ?? []),
        managesServer: memberPermissions?.has("ManageGuild") ?? false,
      },
    };
  }
}
