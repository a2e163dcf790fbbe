import { SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { deferred, unlessAborted, within } from "../../base/waiting.ts";
import type { Activity } from "../../domain/activity.ts";
import { placeAudience, threadAudience } from "../../domain/audience.ts";
import type { Entry } from "../../domain/entry.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import type { RunOrigin } from "../../domain/run.ts";
import { homeOf, nameOf, type Session } from "../../domain/session.ts";
import { inTreeOrder } from "../../domain/session-tree.ts";
import type { Spawned, SpawnParameters } from "../../domain/spawn.ts";
import type { Peers, Wait } from "../../tools/peers.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { activityEverywhere } from "../../transport/workers.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import { announceIdOf } from "../runs/announce.ts";
import type { Endings } from "../runs/endings.ts";
import { taskMail } from "../runs/task-mail.ts";
import type { Spawner } from "../spawn/spawner.ts";
import type { ActiveTurn } from "../turn/active-turn.ts";
import { isPrivateFrom, whyHidden } from "./visibility.ts";

/** How long a chain of messages between agents may grow before a person must speak again. */
const MAX_HOPS = 6;
/** The highest `limit` of `sessions_list`. */
const MOST_LISTED = 500;

export interface PeerParts extends Pick<HostContext, "sessions" | "inbox" | "runs" | "delivery"> {
  endings: Endings;
  spawner: Spawner;
}

export class TurnPeers implements Peers {
  readonly #sent = new Map<string, number>();
  readonly #services: WorkerServices;
  readonly #parts: PeerParts;
  readonly #turn: ActiveTurn;

  constructor(services: WorkerServices, parts: PeerParts, turn: ActiveTurn) {
    this.#services = services;
    this.#parts = parts;
    this.#turn = turn;
  }

  async entriesOf(session: Session): Promise<Entry[]> {
    return (await this.#parts.sessions.wholeTranscriptOf(session)).from(0);
  }

  async spawn(cause: string, parameters: SpawnParameters): Promise<Spawned> {
    const { session: caller } = this.#turn;
    const place = await this.#turn.nearestPlace();
    return this.#parts.spawner.spawn({ ...this.#runOrigin(cause), caller, place, forkFrom: caller.key, parameters });
  }

  expectsAnnounce(): boolean {
    const { session, mails } = this.#turn;
    const unheard = this.#parts.inbox.of(session.key).some((mail) => mail.kind === "announce" && !mails.includes(mail));
    return unheard || this.#parts.runs.requestedBy(session.key).length > 0;
  }

  async children(): Promise<Session[]> {
    const { session } = this.#turn;
    const children = await this.#services.store.listings.childrenOf(session.key);
    return children.filter((child) => !isPrivateFrom(session, child));
  }

  activity(): Promise<Map<string, Activity>> {
    return activityEverywhere(this.#services);
  }

  kill(child: Session): Promise<number> {
    const reason = `Stopped by its parent ${quote(nameOf(this.#turn.session))}.`;
    return this.#parts.endings.stop(child.key, { status: "error", stopped: true, reason });
  }

  async steer(cause: string, child: Session, message: string): Promise<boolean> {
    const { runs, delivery } = this.#parts;
    const [run] = runs.of(child.key);
    const hops = this.#nextHop(child);
    const text = `[From your parent]\n${message}`;
    if (run) {
      const mail = { id: `steer/${cause}`, sessionKey: child.key, at: this.#services.clock.now(), text, hops };
      await delivery.send({ ...mail, kind: "message", payer: this.#turn.payer, steer: true, runId: run.id });
      // Mail for a run that ended while it was being stored is dropped.
      if (runs.get(run.id)) return true;
    }
    await delivery.send(taskMail(this.#services, child, { ...this.#runOrigin(cause), hops }, { title: message, text }));
    return false;
  }

  async send(cause: string, target: Session, message: string, { seconds, signal }: Wait): Promise<string | undefined> {
    const turn = this.#turn;
    const { inbox, delivery } = this.#parts;
    if (target.key === turn.session.key) throw new Refusal("That is your own session.");
    const origin = { ...this.#runOrigin(cause), hops: this.#nextHop(target) };
    const text = `[From session ${turn.session.key}]\n${message}`;
    const mail = taskMail(this.#services, target, origin, { title: message, text });

    const reply = deferred<WaitingMail>();
    const onMail = (arrived: WaitingMail): void => {
      if (arrived.id === announceIdOf(mail.run.id)) reply.resolve(arrived);
    };
    inbox.on("mail", onMail);
    try {
      await delivery.send(mail);
      if (seconds === 0) return undefined;
      const wait = within(this.#services.clock, seconds * SECOND, unlessAborted(reply.promise, signal));
      const announce = await turn.waitingFor("waiting-for-children", wait);
      // This turn has heard it, so it starts no turn of its own.
      if (announce) turn.mails.push(announce);
      return announce?.text;
    } finally {
      inbox.off("mail", onMail);
    }
  }

  async visible(): Promise<Session[]> {
    const {
      settings,
      store: { listings },
    } = this.#services;
    const { session } = this.#turn;
    const wide = ["agent", "all"].includes(settings.config.tools.sessions.visibility);
    const audiences = [threadAudience(session.key), ...(wide ? [placeAudience(homeOf(session))] : [])];
    const found = await Promise.all([
      listings.latestFor(audiences, MOST_LISTED),
      listings.latestUnder(session.key, MOST_LISTED),
      ...(wide ? [listings.latest("channel", MOST_LISTED), listings.latest("spawned", MOST_LISTED)] : []),
    ]);
    return inTreeOrder([...found.flat(), session].filter((other) => !whyHidden(settings, session, other)));
  }

  async reach(key: string): Promise<Session> {
    const session = await this.#parts.sessions.find(key.trim());
    if (!session) throw new Refusal(`There is no session ${quote(key)}. sessions_list gives the keys.`);
    const hidden = whyHidden(this.#services.settings, this.#turn.session, session);
    if (hidden) throw new Refusal(`That session is out of reach: ${hidden}.`);
    return session;
  }

  #runOrigin(cause: string): RunOrigin {
    const { session, runId, place, payer, hops } = this.#turn;
    return { cause, requester: { kind: "session", key: session.key, runId, place }, payer, hops };
  }

  /** Messages to one session within one turn count too, or a loop could hide in a single turn. */
  #nextHop(target: Session): number {
    const sent = (this.#sent.get(target.key) ?? 0) + 1;
    this.#sent.set(target.key, sent);
    const hops = this.#turn.hops + sent;
    if (hops <= MAX_HOPS) return hops;
    throw new Refusal(
      `Agents have passed ${MAX_HOPS} messages in a row, which is the limit. Answer with what you have.`,
    );
  }
}
