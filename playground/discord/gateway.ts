import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import {
  GatewayCloseCodes as Close,
  GatewayDispatchEvents as Event,
  GatewayIntentBits as Intent,
  GatewayOpcodes as Op,
} from "discord-api-types/v10";
import { type WebSocket, WebSocketServer } from "ws";
import { z } from "zod";
import { applicationPayload } from "./application.ts";
import { guildCreatePayload } from "./guilds.ts";
import type { Dispatch, World } from "./world.ts";

// https://discord.com/developers/docs/events/gateway
const HEARTBEAT_INTERVAL_MS = 41_250;
const RESUME_WINDOW_MS = 180_000;
const MAX_REPLAY = 10_000;
const KNOWN_INTENTS = Object.values(Intent).reduce<number>((all, bit) => all | (Number(bit) || 0), 0);

const clientPayload = z.discriminatedUnion("op", [
  z.object({ op: z.literal(Op.Heartbeat), d: z.int().nullable() }),
  z.object({ op: z.literal(Op.Identify), d: z.object({ token: z.string(), intents: z.int() }) }),
  z.object({ op: z.literal(Op.Resume), d: z.object({ token: z.string(), session_id: z.string(), seq: z.int() }) }),
  z.object({ op: z.literal([Op.PresenceUpdate, Op.VoiceStateUpdate, Op.RequestGuildMembers]) }),
]);

interface Session {
  id: string;
  intents: number;
  sequence: number;
  /** The frames up to `sequence` that the client may not have seen. */
  replay: string[];
  socket: WebSocket | undefined;
  detachedAt: number;
}

export class Gateway {
  readonly url: string;
  paused = false;
  repeatEvents = false;
  identifyCount = 0;
  resumeCount = 0;

  readonly #world: World;
  readonly #server = new WebSocketServer({ noServer: true, maxPayload: 4096 });
  readonly #sessions = new Map<string, Session>();

  constructor(world: World) {
    this.#world = world;
    this.url = world.origin.replace("http", "ws");
    world.dispatches.on("dispatch", (dispatch) => {
      for (const session of this.#sessions.values()) {
        this.#send(session, dispatch);
        if (this.repeatEvents) this.#send(session, dispatch);
      }
    });
  }

  get connected(): boolean {
    return [...this.#sessions.values()].some(({ socket }) => socket);
  }

  upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (this.paused) {
      stream.on("error", () => stream.destroy());
      stream.end("HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\n\r\n");
      return;
    }
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      // A killed client shows as a reset connection; "close" follows and does the rest.
      socket.on("error", () => socket.terminate());
      socket.on("close", (code) => this.#detach(socket, code));
      socket.on("message", (data) => this.#receive(socket, data.toString()));
      socket.send(JSON.stringify({ op: Op.Hello, d: { heartbeat_interval: HEARTBEAT_INTERVAL_MS }, s: null, t: null }));
    });
  }

  disconnect(resumable: boolean): void {
    for (const socket of this.#server.clients) {
      this.#detach(socket, Close.UnknownError);
      socket.close(Close.UnknownError);
    }
    if (!resumable) this.#sessions.clear();
  }

  close(): void {
    this.#sessions.clear();
    for (const socket of this.#server.clients) socket.terminate();
    this.#server.close();
  }

  #sessionOf(socket: WebSocket): Session | undefined {
    return [...this.#sessions.values()].find((session) => session.socket === socket);
  }

  #detach(socket: WebSocket, code: number): void {
    const session = this.#sessionOf(socket);
    if (!session) return;
    session.socket = undefined;
    session.detachedAt = Date.now();
    if (code === 1000 || code === 1001) this.#sessions.delete(session.id);
    this.#world.changed();
  }

  #receive(socket: WebSocket, frame: string): void {
    if (socket.readyState !== socket.OPEN) return;
    let payload: z.infer<typeof clientPayload>;
    try {
      payload = clientPayload.parse(JSON.parse(frame));
    } catch {
      socket.close(Close.DecodeError, "Error while decoding payload.");
      return;
    }
    const session = this.#sessionOf(socket);
    if (payload.op === Op.Heartbeat) {
      session?.replay.splice(0, session.replay.length - (session.sequence - (payload.d ?? 0)));
      socket.send(JSON.stringify({ op: Op.HeartbeatAck }));
    } else if (payload.op !== Op.Identify && payload.op !== Op.Resume) {
      if (!session) socket.close(Close.NotAuthenticated, "Not authenticated.");
    } else if (session) {
      socket.close(Close.AlreadyAuthenticated, "Already authenticated.");
    } else if (payload.d.token.replace(/^Bot /, "") !== this.#world.token) {
      socket.close(Close.AuthenticationFailed, "Authentication failed.");
    } else if (payload.op === Op.Identify) {
      this.#identify(socket, payload.d.intents);
    } else {
      this.#resume(socket, payload.d.session_id, payload.d.seq);
    }
  }

  #identify(socket: WebSocket, intents: number): void {
    const world = this.#world;
    const disallowed =
      Intent.GuildMembers | Intent.GuildPresences | (world.options.messageContentIntent ? 0 : Intent.MessageContent);
    if (intents & (~KNOWN_INTENTS | disallowed)) {
      if (intents & ~KNOWN_INTENTS) socket.close(Close.InvalidIntents, "Invalid intent(s).");
      else socket.close(Close.DisallowedIntents, "Disallowed intent(s).");
      return;
    }
    // A bot that identifies has given up its earlier sessions, which would otherwise pile up over restarts.
    for (const old of this.#sessions.values()) if (!old.socket) this.#sessions.delete(old.id);

    const session: Session = { id: randomUUID(), intents, sequence: 0, replay: [], socket, detachedAt: 0 };
    this.#sessions.set(session.id, session);
    const { id, flags, flags_new } = applicationPayload(world);
    this.#send(session, {
      name: Event.Ready,
      data: {
        v: 10,
        user: world.bot,
        guilds: [...world.guilds.keys()].map((guildId) => ({ id: guildId, unavailable: true })),
        session_id: session.id,
        resume_gateway_url: this.url,
        shard: [0, 1],
        application: { id, flags, flags_new },
      },
    });
    for (const guild of world.guilds.values()) {
      this.#send(session, { name: Event.GuildCreate, data: guildCreatePayload(world, guild), intent: Intent.Guilds });
    }
    this.identifyCount++;
    world.changed();
  }

  #resume(socket: WebSocket, sessionId: string, seen: number): void {
    const session = this.#sessions.get(sessionId);
    const missed = (session?.sequence ?? 0) - seen;
    const lapsed = session && !session.socket && Date.now() - session.detachedAt > RESUME_WINDOW_MS;
    if (!session || lapsed || missed < 0 || missed > session.replay.length) {
      this.#sessions.delete(sessionId);
      socket.send(JSON.stringify({ op: Op.InvalidSession, d: false }));
      return;
    }
    session.socket?.terminate();
    session.socket = socket;
    for (const frame of session.replay.slice(session.replay.length - missed)) socket.send(frame);
    this.#sendFrame(session, Event.Resumed, {});
    this.resumeCount++;
    this.#world.changed();
  }

  #send(session: Session, { name, data, intent, redacted }: Dispatch): void {
    if (intent && !(session.intents & intent)) return;
    this.#sendFrame(session, name, session.intents & Intent.MessageContent ? data : (redacted ?? data));
  }

  #sendFrame(session: Session, name: Event, data: unknown): void {
    const frame = JSON.stringify({ op: Op.Dispatch, t: name, s: ++session.sequence, d: data });
    if (session.replay.push(frame) > 2 * MAX_REPLAY) session.replay.splice(0, MAX_REPLAY);
    session.socket?.send(frame);
  }
}
