import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { DAY, MINUTE } from "../base/clock.ts";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { repeat } from "../base/waiting.ts";
import { allWorkspaces } from "../config/agents.ts";
import { workerAddress } from "../domain/addresses.ts";
import type { Mail } from "../domain/mail.ts";
import type { Runtimes } from "../runtimes/runtimes.ts";
import { refuseDamaged } from "../store/damaged-session.ts";
import { Directory, lists } from "../store/directory.ts";
import { Records } from "../store/sessions.ts";
import { REPLAY_WINDOW } from "../store/store.ts";
import type { WorkerServices } from "../transport/services.ts";
import { pruneScratch } from "../workspace/files/scratch.ts";
import { Archive } from "./archive.ts";
import { Budget } from "./budget.ts";
import { createControls } from "./controls.ts";
import { TurnPeers } from "./peers.ts";
import { Questions } from "./questions.ts";
import { Actors } from "./queue/actors.ts";
import { Inbox } from "./queue/inbox.ts";
import { Announcer } from "./runs/announce.ts";
import { Endings } from "./runs/endings.ts";
import { Runs } from "./runs/runs.ts";
import { codingAgentOf } from "./spawn/no-model.ts";
import { Spawner } from "./spawn/spawner.ts";
import type { ActiveTurn } from "./turn/active-turn.ts";
import { TurnRunner } from "./turn/runner.ts";

const SCRATCH_KEPT = 7 * DAY;

export interface Host {
  /** Takes up the work that the last process left, then new mail. */
  start(): Promise<void>;
  /** Gives running turns `graceMs` to end. The others go on at the next start. */
  stop(graceMs: number): Promise<void>;
}

/** Everything that runs sessions: a part of `bobbin start` on one machine, and all of `bobbin worker` on several. */
export function createHost(services: WorkerServices, runtimes: Runtimes): Host {
  const { store, bus, mailbox, clock, log, worker, poster, settings } = services;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  const records = new Records(store);
  const directory = new Directory(store, records);
  const runs = new Runs(services);
  const inbox = new Inbox(services, runs);
  const questions = new Questions(services);
  const turnParts = { records, inbox, runs, questions, budget: new Budget(services, records) };
  const runner: TurnRunner = new TurnRunner(services, turnParts, async (turn) => {
    refuseDamaged(turn.session, turn.transcript);
    const agent = codingAgentOf(settings, turn.session);
    if (agent !== turn.session.acp) {
      await (await runtimes.acpIfLoaded())?.release(turn.session.key);
      await turn.update(() => ({ acp: agent, context: undefined }));
    }
    return runtimes.run(turn, new TurnPeers(services, { ...parts, spawner, deliver }, turn));
  });
  const actors: Actors = new Actors(services, turnParts, {
    play,
    afterTurn: (key) => archive.review(key),
    release: runtimes.release,
  });
  const archive = new Archive(services, records, directory, actors);
  const announcer = new Announcer(services, records, deliver);
  const endings = new Endings(services, { records, inbox, runs, actors, announcer, archive });
  const parts = { records, directory, inbox, runs, actors, endings, archive };
  const spawner = new Spawner(services, parts, stopping.signal);

  async function play(turn: ActiveTurn): Promise<void> {
    const ending = await runner.run(turn);
    // SQLite's writes block, so the answer gets to leave before the bookkeeping.
    await setImmediate();
    await turn.update(() => ({
      lastTurnAt: clock.now(),
      lastStatus: ending.status,
      lastStopped: ending.stopped,
      archivedAt: undefined,
    }));
    await endings.afterTurn(turn, ending);
  }

  async function deliver(mail: Mail): Promise<void> {
    const { worker: home } = await records.get(mail.sessionKey);
    await (home === worker ? inbox.accept(mail) : mailbox.send(home, mail));
  }

  /** The sender has moved on, so a refusal goes to where the mail was written, once a minute. */
  async function receive(mail: Mail): Promise<void> {
    try {
      await inbox.accept(mail);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const place = mail.place ?? mail.run?.requester.place;
      const id = `full/${place?.channelId}/${Math.floor(mail.at / MINUTE)}`;
      if (place) await poster.post(id, place, { kind: "notice", text: error.message });
      await store.seen.set(mail.id, true, REPLAY_WINDOW);
    }
  }

  async function recover(): Promise<void> {
    const unannounced = await runs.load();
    await Promise.all([inbox.load(), questions.load(), archive.load()]);
    for (const run of unannounced) await endings.wrapUp(run);
    const halfMade = await spawner.recover();
    await questions.lapse((key) => inbox.of(key).length === 0);
    for (const run of runs.all()) {
      if (!runs.get(run.id) || endings.isWaiting(run) || halfMade.includes(run.sessionKey)) continue;
      await endings.cancel(run, { status: "unknown", reason: "Bobbin lost track of it in a restart. Start it again." });
    }
  }

  async function pruneFolders(): Promise<void> {
    const folders = new Set([...allWorkspaces(settings), ...(await directory.read(lists.folders(worker)))]);
    for (const folder of folders) await pruneScratch(folder, clock.now() - SCRATCH_KEPT);
  }

  return {
    async start() {
      await store.workers.set(worker, clock.now());
      await recover();
      runs.on("timeout", (run) => inBackground(log, "ending a run at its deadline", endings.timeOut(run)));
      bus.subscribe("unbound", ({ key, worker: home }) => {
        if (home === worker) inBackground(log, "noting an unbound session", archive.review(key));
      });
      bus.subscribe("reconnected", () => inBackground(log, "reading the resting sessions", archive.load()));
      bus.serve(workerAddress(worker), createControls(services, { ...parts, spawner, runtimes }));
      runs.timeouts.start();
      archive.deadlines.start();
      actors.start();
      await mailbox.receive(worker, receive);
      repeat(clock, DAY, stopping.signal, () => inBackground(log, "pruning spilled results", pruneFolders()));
    },

    async stop(graceMs) {
      stopping.abort(new ShuttingDown());
      runs.timeouts.stop();
      archive.deadlines.stop();
      await actors.drain(graceMs);
    },
  };
}
