import {
  type Channel,
  ChannelType,
  Client,
  DiscordAPIError,
  Events,
  GatewayCloseCodes,
  GatewayIntentBits,
  Options,
  Partials,
  Routes,
  SimpleShardingStrategy,
  SnowflakeUtil,
} from "discord.js";
import { SECOND } from "../base/clock.ts";
import { Refusal } from "../base/errors.ts";
import { deferred, unlessAborted } from "../base/waiting.ts";
import type { Place } from "../domain/place.ts";
import type { Services } from "../transport/services.ts";
import { type Application, fetchApplication } from "./application.ts";
import { type OnFailure, Retries, type RetryContext, retryUntilReachable } from "./failures.ts";
import { pacedRequests } from "./pacing.ts";
import { BAD_TOKEN, NO_INTENT, NO_TOKEN } from "./set-up-problems.ts";

/** The services, with the Discord client. */
export interface Connection extends Services, RetryContext {
  client: Client;
  application: Application;
}

const LONGEST_SILENT_WAIT = 5 * SECOND;

/** These close the gateway for good, and `logIn` reports them with their fix. */
const FATAL = /^(Authentication failed|Used (disallowed|invalid) intents)/;

/**
 * A shard whose first handshake fails reports that, and tries again by itself. discord.js would take the report for a
 * failed login and destroy the client, so the report goes only to the log, and `logIn` waits for the outcome.
 */
class PersistentShards extends SimpleShardingStrategy {
  override async connect(): Promise<void> {
    await Promise.allSettled([super.connect()]);
  }
}

/** Waiting does not fix a wrong token or a wrong address. The edge, which does let Bobbin in again, answers 403. */
const unlessSetUpWrongly: OnFailure = (error) => {
  if (error instanceof DiscordAPIError && !error.code && error.status !== 403) throw error;
};

export async function connect(services: Services, stopping: AbortSignal): Promise<Connection> {
  const { DISCORD_TOKEN, DISCORD_API_URL } = services.settings.env;
  if (!DISCORD_TOKEN) throw new Refusal(NO_TOKEN);
  const onlySelf = {
    maxSize: 0,
    keepOverLimit: ({ id }: { id: string }): boolean => id === client.user?.id || !client.user,
  };
  const client: Client = new Client({
    intents: [
      GatewayIntentBits.Guilds,
      GatewayIntentBits.GuildMessages,
      GatewayIntentBits.DirectMessages,
      GatewayIntentBits.MessageContent,
    ],
    partials: [Partials.Channel],
    allowedMentions: { parse: [] },
    // A blind retry could open a thread twice. Each caller knows what is safe to repeat.
    rest: {
      api: DISCORD_API_URL,
      retries: 0,
      makeRequest: pacedRequests(),
      // The limit on new threads has waits of minutes, which discord.js would sit out in silence.
      rejectOnRateLimit: ({ route, retryAfter }) => route.endsWith("/threads") && retryAfter > LONGEST_SILENT_WAIT,
      handlerSweepInterval: 15_000,
      hashSweepInterval: 600_000,
    },
    ws: { buildStrategy: (manager) => new PersistentShards(manager) },
    makeCache: Options.cacheWithLimits({
      MessageManager: 0,
      ReactionManager: 0,
      PresenceManager: 0,
      ThreadMemberManager: 0,
      GuildEmojiManager: 0,
      GuildStickerManager: 0,
      GuildMemberManager: { ...onlySelf, maxSize: 1 },
      UserManager: { ...onlySelf, maxSize: 1 },
    }),
    sweepers: { threads: { interval: 15, filter: () => (thread) => thread.archived === true } },
  });
  const patience = { ...services, stopping, retries: new Retries(services.clock, stopping) };
  const { rest } = client;
  rest.setToken(DISCORD_TOKEN);
  // discord.js gives up for good, at login and at a reconnect, when this one request fails.
  const get = rest.get.bind(rest);
  rest.get = (route, options) =>
    route === Routes.gatewayBot()
      ? retryUntilReachable(patience, () => get(route, options), unlessSetUpWrongly)
      : get(route, options);
  client.on(Events.Error, (error) => services.log.error({ err: error }, "discord.js failed."));
  client.on(Events.ShardError, (error) => {
    services.log[FATAL.test(error.message) ? "debug" : "warn"]({ err: error }, "The gateway connection failed.");
  });

  try {
    const application = await fetchApplication(rest, (request) =>
      retryUntilReachable(patience, request, unlessSetUpWrongly),
    );
    // The gateway would say the same, but only for one of the day's 1,000 logins.
    if (!application.readsMessages) throw new Refusal(NO_INTENT);
    return { ...patience, client, application };
  } catch (error) {
    await client.destroy();
    throw error;
  }
}

/** Resolves once online. `lost` resolves if Discord later closes the gateway for a reason that no reconnect can mend. */
export async function logIn({ client, settings, stopping }: Connection): Promise<{ lost: Promise<Refusal> }> {
  const lost = deferred<Refusal>();
  client.on(Events.ShardDisconnect, ({ code }) => {
    if (!stopping.aborted) lost.resolve(refusalFor(code));
  });
  const ready = new Promise((resolve) => client.once(Events.ClientReady, resolve));
  const refused = lost.promise.then((refusal) => Promise.reject(refusal));
  const login = client.login(settings.env.DISCORD_TOKEN).then(() => ready);
  await unlessAborted(Promise.race([refused, login]), stopping);
  return { lost: lost.promise };
}

function refusalFor(code: number): Refusal {
  if (code === GatewayCloseCodes.AuthenticationFailed) return new Refusal(BAD_TOKEN);
  if (code === GatewayCloseCodes.DisallowedIntents) return new Refusal(NO_INTENT);
  return new Refusal(`Discord closed the gateway for good: ${GatewayCloseCodes[code] ?? "code"} (${code}).`);
}

export function placeOf(channel: Channel): Place {
  const guildId = channel.isDMBased() ? undefined : channel.guildId;
  if (!channel.isThread()) return { channelId: channel.id, guildId };
  const isPrivate = channel.type === ChannelType.PrivateThread;
  return { channelId: channel.id, guildId, parentId: channel.parentId ?? undefined, isPrivate };
}

export const timeOf = (snowflake: string): number => SnowflakeUtil.timestampFrom(snowflake);

/** The lowest id that Discord could have given at `time`. */
export const snowflakeAt = (time: number): string => String((BigInt(Math.floor(time)) - SnowflakeUtil.epoch) << 22n);
