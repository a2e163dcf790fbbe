import {
  DiscordAPIError,
  PermissionFlagsBits,
  PermissionsBitField,
  type PermissionsString,
  REST,
  Routes,
} from "discord.js";
import { z } from "zod";
import { SECOND } from "../base/clock.ts";
import { messageOf, Refusal, Unreachable } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { type Application, fetchApplication } from "./application.ts";
import { lookUpChannel, type ServerChannel } from "./channel-lookup.ts";

/** As Discord's settings show them. */
const NAMES = {
  ViewChannel: "View Channels",
  SendMessages: "Send Messages",
  SendMessagesInThreads: "Send Messages in Threads",
  CreatePublicThreads: "Create Public Threads",
  CreatePrivateThreads: "Create Private Threads",
  ReadMessageHistory: "Read Message History",
  AttachFiles: "Attach Files",
  AddReactions: "Add Reactions",
} satisfies Partial<Record<PermissionsString, string>>;

export type Needed = keyof typeof NAMES;

/** All that Bobbin does in a server. */
const NEEDED = Object.keys(NAMES) as Needed[];

const SERVERS_PER_PAGE = 200;

const bits = z.string().regex(/^\d+$/).transform(BigInt);
const serverList = z.array(z.object({ id: z.string(), name: z.string(), permissions: bits }));
const member = z.object({ roles: z.array(z.string()) });
const roleList = z.array(z.object({ id: z.string(), name: z.string(), mentionable: z.boolean() }));
const overwrite = z.object({ id: z.string(), allow: bits, deny: bits });
const channelList = z.array(
  z.object({ id: z.string(), name: z.string(), permission_overwrites: z.array(overwrite).default([]) }),
);

/** A server or a channel, with what the bot may do in it. */
export type Grant = z.output<typeof serverList>[number];

export function inviteLink({ id }: Application): string {
  return `https://discord.com/oauth2/authorize?client_id=${id}&scope=bot+applications.commands&permissions=${PermissionsBitField.resolve(NEEDED)}`;
}

export function permissionNames(needed: Needed[]): string[] {
  return needed.map((flag) => NAMES[flag]);
}

export function missingPermissions({ permissions }: Grant, needed: Needed[] = NEEDED): string[] {
  const granted = new PermissionsBitField(permissions);
  return permissionNames(needed.filter((flag) => !granted.has(flag)));
}

/** With Mention Everyone, a role is pinged even if it is not mentionable. */
export function mayPingAnyRole({ permissions }: Grant): boolean {
  return new PermissionsBitField(permissions).has("MentionEveryone");
}

/** Looks at a bot's set-up. It only reads, and opens no gateway session, so a running bot is not disturbed. */
export class Inspection {
  readonly #rest: REST;
  readonly #host: string;

  constructor(apiUrl: string, token: string) {
    this.#rest = new REST({ api: apiUrl, retries: 0, timeout: 10 * SECOND }).setToken(token);
    this.#host = new URL(apiUrl).host;
  }

  application(): Promise<Application> {
    return this.#explained(() => fetchApplication(this.#rest));
  }

  async servers(after = "0"): Promise<Grant[]> {
    const page = await this.#get(serverList, Routes.userGuilds(), new URLSearchParams({ after }));
    const last = page[SERVERS_PER_PAGE - 1];
    return last ? [...page, ...(await this.servers(last.id))] : page;
  }

  // https://discord.com/developers/docs/topics/permissions#permission-overwrites
  async channels(server: Grant, botId: string): Promise<Grant[]> {
    const { roles } = await this.#get(member, Routes.guildMember(server.id, botId));
    const channels = await this.#get(channelList, Routes.guildChannels(server.id));
    const layers = server.permissions & PermissionFlagsBits.Administrator ? [] : [[server.id], roles, [botId]];
    return channels.map(({ id, name, permission_overwrites }) => {
      let { permissions } = server;
      for (const layer of layers) {
        const overwrites = permission_overwrites.filter((each) => layer.includes(each.id));
        for (const { deny } of overwrites) permissions &= ~deny;
        for (const { allow } of overwrites) permissions |= allow;
      }
      return { id, name, permissions };
    });
  }

  /** Refuses, with the cause, unless it is a server's channel that the bot can see. */
  channel(id: string): Promise<ServerChannel> {
    return this.#explained(() => lookUpChannel(this.#rest, id));
  }

  /** As `channel`, but a thread stands for the channel that it is in. */
  channelOrParent(id: string): Promise<ServerChannel> {
    return this.#explained(() => lookUpChannel(this.#rest, id, { takesThread: true }));
  }

  hasMember(serverId: string, userId: string): Promise<boolean> {
    return this.#explained(() =>
      this.#rest.get(Routes.guildMember(serverId, userId)).then(
        () => true,
        (error: unknown) => {
          if (error instanceof DiscordAPIError && error.status === 404) return false;
          throw error;
        },
      ),
    );
  }

  /** The names of those roles among `ids` that are not mentionable, except @everyone, which Bobbin never pings. */
  async unmentionableRoles(server: Grant, ids: string[]): Promise<string[]> {
    if (ids.length === 0) return [];
    const roles = await this.#get(roleList, Routes.guildRoles(server.id));
    return roles
      .filter(({ id, mentionable }) => !mentionable && id !== server.id && ids.includes(id))
      .map(({ name }) => name);
  }

  #get<T>(schema: z.ZodType<T>, route: `/${string}`, query?: URLSearchParams): Promise<T> {
    return this.#explained(async () => schema.parse(await this.#rest.get(route, { query })));
  }

  async #explained<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await request();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Unreachable(
        `A request to Discord at ${this.#host} failed: ${quote(messageOf(error))}. Check the network and DISCORD_API_URL.`,
      );
    }
  }
}
