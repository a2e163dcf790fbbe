import { Refusal, Unreachable } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { quote } from "../base/text.ts";
import { agentIdAt } from "../config/agents.ts";
import type { Activity } from "../domain/activity.ts";
import { workerAddress } from "../domain/addresses.ts";
import type { Mail } from "../domain/mail.ts";
import type { Place } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import { channelKey, dmKey, mainKey } from "../domain/session-keys.ts";
import type { Spawned, SpawnRequest } from "../domain/spawn.ts";
import { NO_USAGE } from "../domain/usage.ts";
import type { SessionsRepository } from "../store/repositories/sessions.ts";
import { CODING_AGENTS } from "../transport/contracts/coding-agents.ts";
import type { Contract } from "../transport/contracts/contract.ts";
import { type Offer, PLACEMENT, type PlacementApi } from "../transport/contracts/placement.ts";
import { SESSION_CONTROL } from "../transport/contracts/session-control.ts";
import type { Services } from "../transport/services.ts";
import { activityEverywhere, askAll, unlessUnreachable } from "../transport/workers.ts";
import { HeldWork } from "./held-work.ts";

/** A worker with no model would hand the work to a coding agent. */
const hasModel = ({ models }: Offer): number => Number(models.length > 0);

/** The sessions and their workers, as the Discord process sees them. */
export class Sessions {
  readonly records: SessionsRepository;
  readonly held: HeldWork;
  readonly #services: Services;
  readonly #spawners = new KeyedMutex();

  constructor(services: Services) {
    this.#services = services;
    this.held = new HeldWork(services.clock);
    this.records = services.store.sessions;
  }

  workerOf<Api>({ worker }: Pick<Session, "worker">, contract: Contract<Api>): Api {
    return contract.at(this.#services.bus, workerAddress(worker));
  }

  activity(): Promise<Map<string, Activity>> {
    return activityEverywhere(this.#services);
  }

  /** For showing: the session with its worker's defaults filled in, or as it is if there is nobody to ask. */
  async inEffect(session: Session): Promise<Session> {
    const [worker = ""] = session.worker ? [session.worker] : await this.#services.liveWorkers();
    const defaults = await unlessUnreachable(this.workerOf({ worker }, PLACEMENT).defaultsOf({ session }));
    return defaults ? { ...session, ...defaults, acp: defaults.acp } : session;
  }

  /** Gives whether the session's coding agent was working on after its turn. */
  async stopLateWork(session: Session): Promise<boolean> {
    return Boolean(
      session.acp &&
        (await unlessUnreachable(this.workerOf(session, CODING_AGENTS).stopLateWork({ key: session.key }))),
    );
  }

  async unloadConversation(agentSessionId: string): Promise<void> {
    await askAll(this.#services, CODING_AGENTS, (api) => api.unloadConversation({ agentSessionId }));
  }

  async mayBeBusy(session: Pick<Session, "key" | "worker">): Promise<boolean> {
    return (await unlessUnreachable(this.workerOf(session, SESSION_CONTROL).isBusy({ key: session.key }))) ?? true;
  }

  async isKeptWaiting(key: string): Promise<boolean> {
    return (await this.activity()).get(key)?.waits !== undefined;
  }

  /** The running workers, least busy first. */
  async offers(): Promise<[string, Offer][]> {
    return (await askAll(this.#services, PLACEMENT, (api) => api.offer({}))).sort(
      ([, a], [, b]) => Number(a.draining) - Number(b.draining) || a.busy - b.busy,
    );
  }

  send({ worker }: Pick<Session, "worker">, mail: Mail): Promise<void> {
    return this.#services.mailbox.send(worker, mail);
  }

  /** The session of a channel or DM. One that has never spoken is not stored, and has no worker yet. */
  async channelSessionAt(place: Place, userId: string, isOwner: boolean): Promise<Session> {
    const agentId = agentIdAt(this.#services.settings.config, place);
    const direct = isOwner ? mainKey(agentId) : dmKey(agentId, userId);
    const key = place.guildId ? channelKey(agentId, place.channelId) : direct;
    const blank = { depth: 0, lineage: [], firstEntry: 0, usage: NO_USAGE, treeUsd: 0 };
    const createdAt = this.#services.clock.now();
    return (
      (await this.records.find(key)) ?? {
        ...blank,
        key,
        worker: "",
        agentId,
        origin: place,
        startedBy: userId,
        createdAt,
      }
    );
  }

  /** Gives a channel's session a worker and stores it, unless it has one. */
  async assignWorker(session: Session): Promise<Session> {
    if (session.worker) return session;
    let runtime: Pick<Session, "acp"> = {};
    const worker = await this.pickWorker(async (api) => {
      runtime = await api.checkChannelSession({ session });
    }, hasModel);
    return this.records.create({ ...session, ...runtime, worker });
  }

  /** One at a time for each person, as their queue holds across workers. */
  spawn(request: SpawnRequest): Promise<Spawned> {
    return this.#spawners.run(request.payer, async () => {
      const worker =
        request.beside?.worker ??
        request.worker ??
        (await this.pickWorker(
          (api) => api.checkSpawn(request),
          request.parameters.runtime === "acp" ? undefined : hasModel,
        ));
      return this.workerOf({ worker }, PLACEMENT).spawn(request);
    });
  }

  workerWith(harness: string | undefined): Promise<string> {
    return this.pickWorker((api) => api.checkHarness({ harness }));
  }

  /** The least busy worker that passes `check`, of those that `rank` puts highest. */
  async pickWorker(
    check: (api: PlacementApi, worker: string) => Promise<unknown>,
    rank: (offer: Offer, worker: string) => number = () => 0,
  ): Promise<string> {
    const refusals: [string, Refusal][] = [];
    const offers = (await this.offers()).sort(([nameA, a], [nameB, b]) => rank(b, nameB) - rank(a, nameA));
    for (const [worker] of offers) {
      try {
        await check(this.workerOf({ worker }, PLACEMENT), worker);
        return worker;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        refusals.push([worker, error]);
      }
    }
    const [first] = refusals;
    if (!first)
      throw new Unreachable(
        "No worker is running. Start `bobbin worker` with the same `DATABASE_URL`, then try again.",
      );
    if (refusals.every(([, { message }]) => message === first[1].message)) throw first[1];
    const reasons = refusals.map(([worker, { message }]) => `${quote(worker)}: ${message}`);
    throw new Refusal(`No worker can take this.\n${reasons.join("\n")}`);
  }
}
