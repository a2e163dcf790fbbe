import { Refusal } from "../errors.ts";
import type { WorkerServices } from "../services.ts";
import { quote } from "../text.ts";
import { SECOND } from "../time/clock.ts";
import { deferred, unlessAborted, within } from "../time/waiting.ts";
import type { Activity } from "./api.ts";
import { type Directory, lists } from "./directory.ts";
import { activityEverywhere } from "./fleet.ts";
import type { Inbox } from "./inbox.ts";
import type { Mail, WaitingMail } from "./mail.ts";
import type { Records } from "./records.ts";
import { announceIdOf } from "./runs/announce.ts";
import type { Endings } from "./runs/endings.ts";
import type { Runs } from "./runs/runs.ts";
import { type Occasion, taskMail } from "./runs/task-mail.ts";
import { nameOf, type Session } from "./session.ts";
import type { Spawned, SpawnParameters } from "./spawn/request.ts";
import type { Spawner } from "./spawn/spawner.ts";
import type { ActiveTurn } from "./turn/active-turn.ts";
import { whyHidden } from "./visibility.ts";

/** How long a chain of messages between agents may grow before a person must speak again. */
const MAX_HOPS = 6;

interface Parts {
  records: Records;
  directory: Directory;
  inbox: Inbox;
  runs: Runs;
  endings: Endings;
  spawner: Spawner;
  deliver(mail: Mail): Promise<void>;
}

/** What one turn may do with other sessions. The session tools are thin wrappers of this. */
export class Peers {
  readonly #sent = new Map<string, number>();
  readonly #services: WorkerServices;
  readonly #parts: Parts;
  readonly #turn: ActiveTurn;

  constructor(services: WorkerServices, parts: Parts, turn: ActiveTurn) {
    this.#services = services;
    this.#parts = parts;
    this.#turn = turn;
  }

  get records(): Records {
    return this.#parts.records;
  }

  async spawn(cause: string, parameters: SpawnParameters): Promise<Spawned> {
    const { session: caller } = this.#turn;
    const place = await this.#turn.nearestPlace();
    return this.#parts.spawner.spawn({ ...this.#occasion(cause), caller, place, forkFrom: caller.key, parameters });
  }

  /** Whether an announce is on its way that this turn has not heard. */
  expectsAnnounce(): boolean {
    const { session, mails } = this.#turn;
    const unheard = this.#parts.inbox.of(session.key).some((mail) => mail.kind === "announce" && !mails.includes(mail));
    return unheard || this.#parts.runs.requestedBy(session.key).length > 0;
  }

  /** Moves them into the transcript, for a turn that is about to fail: the end of its run would drop them. */
  async storeWaitingAnnounces(): Promise<void> {
    const turn = this.#turn;
    const waiting = this.#parts.inbox
      .of(turn.session.key)
      .filter((mail) => mail.kind === "announce" && mail.runId === turn.runId && !turn.mails.includes(mail));
    if (waiting.length === 0) return;
    await turn.storePrompt(waiting);
    turn.mails.push(...waiting);
  }

  /** Newest first. */
  async children(): Promise<Session[]> {
    return this.records.findAll((await this.records.get(this.#turn.session.key)).children);
  }

  activity(): Promise<Map<string, Activity>> {
    return activityEverywhere(this.#services);
  }

  kill(child: Session): Promise<number> {
    const reason = `Stopped by its parent ${quote(nameOf(this.#turn.session))}.`;
    return this.#parts.endings.stop(child.key, { status: "error", stopped: true, reason });
  }

  /** Gives false where the child was idle, and got the message as a new run. */
  async steer(cause: string, child: Session, message: string): Promise<boolean> {
    const { runs, deliver } = this.#parts;
    const [run] = runs.of(child.key);
    const hops = this.#nextHop(child);
    const text = `[From your parent]\n${message}`;
    if (run) {
      const mail = { id: `steer/${cause}`, sessionKey: child.key, at: this.#services.clock.now(), text, hops };
      await deliver({ ...mail, kind: "message", payer: this.#turn.payer, steer: true, runId: run.id });
      // Mail for a run that ended while it was being stored is dropped.
      if (runs.get(run.id)) return true;
    }
    await deliver(taskMail(this.#services, child, { ...this.#occasion(cause), hops }, { title: message, text }));
    return false;
  }

  /** Gives the target's announce, or undefined if it is still at work after `waitSeconds`. */
  async send(cause: string, target: Session, message: string, waitSeconds: number): Promise<string | undefined> {
    const turn = this.#turn;
    const { inbox, deliver } = this.#parts;
    if (target.key === turn.session.key) throw new Refusal("That is your own session.");
    const occasion = { ...this.#occasion(cause), hops: this.#nextHop(target) };
    const text = `[From session ${turn.session.key}]\n${message}`;
    const mail = taskMail(this.#services, target, occasion, { title: message, text });

    const reply = deferred<WaitingMail>();
    const onMail = (arrived: WaitingMail): void => {
      if (arrived.id === announceIdOf(mail.run.id)) reply.resolve(arrived);
    };
    inbox.on("mail", onMail);
    try {
      await deliver(mail);
      if (waitSeconds === 0) return undefined;
      const wait = within(this.#services.clock, waitSeconds * SECOND, unlessAborted(reply.promise, turn.signal));
      const announce = await turn.waitingFor("waiting-for-children", wait);
      // This turn has heard it, so it starts no turn of its own.
      if (announce) turn.mails.push(announce);
      return announce?.text;
    } finally {
      inbox.off("mail", onMail);
    }
  }

  async visible(): Promise<Session[]> {
    const { directory } = this.#parts;
    const { settings } = this.#services;
    const { session } = this.#turn;
    const wide = ["agent", "all"].includes(settings.config.tools.sessions.visibility);
    const names = [lists.startedAt(session.origin), ...(wide ? [lists.conversations, lists.spawned] : [])];
    const keys = (await Promise.all(names.map((name) => directory.read(name)))).flat();
    const sessions = await directory.withDescendants([session.key, ...keys]);
    return sessions.filter((other) => !whyHidden(settings, session, other));
  }

  async reach(key: string): Promise<Session> {
    const session = await this.records.find(key.trim());
    if (!session) throw new Refusal(`There is no session ${quote(key)}. sessions_list gives the keys.`);
    const hidden = whyHidden(this.#services.settings, this.#turn.session, session);
    if (hidden) throw new Refusal(`That session is out of reach: ${hidden}.`);
    return session;
  }

  #occasion(cause: string): Occasion {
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
