import { randomUUID } from "node:crypto";
import { z } from "zod";
import { MINUTE, SECOND, systemClock } from "../../base/clock.ts";
import { AwaitsAnswer, messageOf, Refusal, ShuttingDown, Unreachable } from "../../base/errors.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { deferred, within } from "../../base/waiting.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import type { Seat } from "../../store/postgres/seats.ts";
import type { Wire } from "./wire.ts";

const CHECK_INTERVAL = SECOND / 2;
const REPLIES_KEPT = MINUTE;

const request = z.object({ id: z.string(), from: z.string(), method: z.string(), input: z.unknown() });
const reply = z.object({
  id: z.string(),
  value: z.unknown().optional(),
  error: z
    .object({ kind: z.enum(["unreachable", "refusal", "fault"]), message: z.string(), cardKey: z.string().optional() })
    .optional(),
});
type Reply = z.output<typeof reply>;

/** Requests and replies over the wire. A call outlives a lost connection: it is sent again, and finds its reply kept. */
export class Calls {
  readonly #waiting = new Map<string, (reply: Reply) => void>();
  readonly #answered = new Map<string, Promise<Reply>>();
  readonly #wire: Wire;
  readonly #self: string;
  readonly #seats: () => Promise<Seat[]>;
  readonly #log: Logger;

  constructor(wire: Wire, self: string, seats: () => Promise<Seat[]>, log: Logger) {
    this.#wire = wire;
    this.#self = self;
    this.#seats = seats;
    this.#log = log;
  }

  start(): Promise<void> {
    return this.#wire.listen(`reply/${this.#self}`, (message) => {
      const parsed = reply.parse(message);
      this.#waiting.get(parsed.id)?.(parsed);
    });
  }

  serve(address: string, api: object): Promise<void> {
    return this.#wire.listen(`call/${address}`, (message) => {
      const { id, from, method, input } = request.parse(message);
      const answer = this.#answered.get(id) ?? this.#run(id, () => Reflect.get(api, method)(input));
      this.#answered.set(id, answer);
      inBackground(
        this.#log,
        "answering a call",
        answer.then((sent) => this.#wire.send(`reply/${from}`, sent)),
      );
    });
  }

  /** A worker that is away is reported. The Discord process is waited for: all that it is asked is safe to repeat. */
  async call(address: string, method: string, input: unknown): Promise<unknown> {
    const id = randomUUID();
    const replied = deferred<Reply>();
    this.#waiting.set(id, replied.resolve);
    try {
      let sent: { holder: string | null; connections: string } | undefined;
      for (;;) {
        const seats = await this.#seats();
        const seat = seats.find((each) => each.address === address && each.live);
        const restarted = sent !== undefined && sent.holder !== seat?.holder;
        if (address !== DISCORD_ADDRESS && (!seat || restarted)) throw awayAt(address, sent !== undefined);
        const connections = `${seat?.pid}/${seats.find(({ holder }) => holder === this.#self)?.pid}`;
        if (seat && sent?.connections !== connections) {
          sent = { holder: seat.holder, connections };
          await this.#wire.send(`call/${address}`, { id, from: this.#self, method, input });
        }
        const answer = await within(systemClock, CHECK_INTERVAL, replied.promise);
        if (answer) return unwrap(answer);
      }
    } finally {
      this.#waiting.delete(id);
    }
  }

  async #run(id: string, method: () => Promise<unknown>): Promise<Reply> {
    try {
      return { id, value: await method() };
    } catch (error) {
      const isAway = error instanceof Unreachable || error instanceof ShuttingDown;
      const kind = isAway ? "unreachable" : error instanceof Refusal ? "refusal" : "fault";
      if (kind === "fault") this.#log.error({ err: error }, "A call from another process failed.");
      const cardKey = error instanceof AwaitsAnswer ? error.cardKey : undefined;
      return { id, error: { kind, message: messageOf(error), cardKey } };
    } finally {
      setTimeout(() => this.#answered.delete(id), REPLIES_KEPT).unref();
    }
  }
}

function awayAt(address: string, wasSent: boolean): Unreachable {
  const worker = quote(address.replace("worker/", ""));
  return new Unreachable(
    wasSent
      ? `The worker ${worker} went away in the middle of this, and may finish it once it is back. Start it again, and look before you repeat this.`
      : `The worker ${worker} is away. Start it again, then try again.`,
  );
}

function unwrap({ value, error }: Reply): unknown {
  if (!error) return value;
  if (error.cardKey) throw new AwaitsAnswer(error.message, error.cardKey);
  throw new { unreachable: Unreachable, refusal: Refusal, fault: Error }[error.kind](error.message);
}
