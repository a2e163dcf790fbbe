import { parseDuration } from "../../src/base/durations.ts";
import { Refusal } from "../../src/base/errors.ts";
import { formatTimer, type TimerScope } from "../../src/bindings/timers.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { TimerName } from "../../src/domain/binding.ts";
import { suggestDurations } from "../options.ts";
import { expiryText } from "../wording.ts";

const TITLES: Record<TimerName, string> = { idle: "Idle time", "max-age": "Max-age" };
const WHERE: Record<TimerScope, string> = { thread: "here", channel: "in this channel", server: "in this server" };

function requireRights(
  { bot, member, place }: Context,
  name: TimerName,
  scope: TimerScope,
  ms: number | undefined,
): void {
  const binding = bot.bindings.at(place.channelId);
  if (scope !== "thread") {
    if (!member.managesServer) throw new Refusal(`Changing a ${scope}'s default needs Manage Server.`);
    return;
  }
  if (!binding) throw new Refusal("No session is bound here. Use this in a bound thread, or give `scope: channel`.");
  bot.access.requireThreadManager(member, binding);
  const inherited = bot.bindings.timer(name, place, "channel").ms;
  const loosens = name === "max-age" && inherited > 0 && ms !== undefined && (ms === 0 || ms > inherited);
  const mayLoosen = place.guildId ? member.managesServer : bot.access.isOwner(member.id);
  if (loosens && !mayLoosen) {
    throw new Refusal(
      `This thread inherits a max-age of ${formatTimer(inherited)}. Raising or disabling it needs Manage Server.`,
    );
  }
}

function timerAction(name: TimerName, description: string): Action {
  return defineAction({
    name,
    description,
    usedBy: "thread-manager",
    isReadOnly: "duration",
    isPublic: true,
    checksAccess: true,
    options: {
      duration: {
        type: "string",
        description: "Such as 30m or 2 days; off; or default",
        suggest: suggestDurations("off", "default"),
      },
      scope: { type: "string", description: "What it applies to", choices: ["thread", "channel", "server"] },
    },
    async run(context, { duration, scope: typedScope }) {
      const { bot, member, place } = context;
      if (!member.managesServer) bot.access.requirePrompt(member, place);
      const scope = typedScope ?? (place.parentId || !place.guildId ? "thread" : "channel");
      if (!place.guildId && scope !== "thread") throw new Refusal(`A DM has no ${scope}. Leave \`scope\` out.`);
      if (duration) {
        const ms = parseDuration(duration);
        requireRights(context, name, scope, ms);
        await bot.bindings.setTimer(name, scope, place, ms);
      }
      const { ms, source } = bot.bindings.timer(name, place, scope);
      const origin = source === "config" ? "from the config" : `set for the ${source}`;
      const value = `${TITLES[name]} ${WHERE[scope]} is ${duration ? "now " : ""}**${formatTimer(ms)}** (${origin}).`;
      const binding = bot.bindings.at(place.channelId);
      return binding ? `${value}\nThis thread unbinds: ${await expiryText(bot, binding)}` : value;
    },
  });
}

export const idle = timerAction("idle", "Show or set how long a thread may be quiet before it is unbound");
export const maxAge = timerAction("max-age", "Show or set how long a thread stays bound at most");
