import { parseDuration } from "../../src/base/durations.ts";
import { Refusal } from "../../src/base/errors.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { TimerName } from "../../src/domain/binding.ts";
import { type Need, need } from "../../src/domain/rights.ts";
import { formatTimer, type TimerScope } from "../../src/sessions/bindings/timers.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { suggestDurations } from "../options.ts";
import { expiryText } from "../wording.ts";

const TITLES: Record<TimerName, string> = { idle: "Idle time", "max-age": "Max-age" };
const WHERE: Record<TimerScope, string> = { thread: "here", channel: "in this channel", server: "in this server" };

function timerScopeAt({ place }: Context, typed: TimerScope | undefined): TimerScope {
  const scope = typed ?? (place.parentId || !place.guildId ? "thread" : "channel");
  if (!place.guildId && scope !== "thread") throw new Refusal(`A DM has no ${scope}. Leave \`scope\` out.`);
  return scope;
}

async function timerNeeds(
  context: Context,
  name: TimerName,
  scope: TimerScope,
  ms: number | undefined,
): Promise<Need[]> {
  const { bot, place } = context;
  if (scope !== "thread") return [need("timer.default")];
  if (!bot.bindings.at(place.channelId))
    throw new Refusal("No session is bound here. Use this in a bound thread, or give `scope: channel`.");
  const inherited = bot.bindings.timer(name, place, "channel").ms;
  const loosens = name === "max-age" && inherited > 0 && ms !== undefined && (ms === 0 || ms > inherited);
  const extending = need(place.guildId ? "timer.extend" : "timer.extend-dm");
  return [need("timer.thread", await sessionHere(context)), ...(loosens ? [extending] : [])];
}

/** A short timer may have run out already, and may even have unbound the thread by now. */
async function unbindingText({ bot, place }: Context): Promise<string> {
  const binding = bot.bindings.at(place.channelId);
  const expiry = binding && (await bot.bindings.nextExpiry(binding));
  if (!binding || (expiry && expiry.at <= bot.clock.now()))
    return "That time has passed, so this thread is unbinding now.";
  return `This thread unbinds: ${await expiryText(bot, binding)}`;
}

function timerAction(name: TimerName, description: string): Action {
  return defineAction({
    name,
    description,
    does: ["timer.thread", "timer.default", "timer.extend", "timer.extend-dm"],
    isReadOnly: "duration",
    isPublic: true,
    options: {
      duration: {
        type: "string",
        description: "Such as 30m or 2 days; off; or default",
        suggest: suggestDurations("off", "default"),
      },
      scope: { type: "string", description: "What it applies to", choices: ["thread", "channel", "server"] },
    },
    needs: (context, _, { duration = "", scope }) =>
      timerNeeds(context, name, timerScopeAt(context, scope), parseDuration(duration)),
    async run(context, { duration, scope: typedScope }) {
      const { bot, place } = context;
      const scope = timerScopeAt(context, typedScope);
      const wasBound = bot.bindings.at(place.channelId) !== undefined;
      if (duration) await bot.bindings.setTimer(name, scope, place, parseDuration(duration));
      const { ms, source } = bot.bindings.timer(name, place, scope);
      const origin = source === "config" ? "from the config" : `set for the ${source}`;
      const value = `${TITLES[name]} ${WHERE[scope]} is ${duration ? "now " : ""}**${formatTimer(ms)}** (${origin}).`;
      return wasBound ? `${value}\n${await unbindingText(context)}` : value;
    },
  });
}

export const idle = timerAction("idle", "Show or set how long a thread may be quiet before it is unbound");
export const maxAge = timerAction("max-age", "Show or set how long a thread stays bound at most");
