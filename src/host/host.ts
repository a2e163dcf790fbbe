import { setMaxListeners } from "node:events";
import { DAY } from "../base/clock.ts";
import { ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { repeat } from "../base/waiting.ts";
import { allWorkspaces } from "../config/agents.ts";
import { workerAddress } from "../domain/addresses.ts";
import type { RevisedMessage } from "../domain/mail.ts";
import type { Runtimes } from "../runtimes/runtimes.ts";
import type { ToolRegistry } from "../tools/registry.ts";
import { serveAll } from "../transport/contracts/contract.ts";
import type { WorkerServices } from "../transport/services.ts";
import { allPrivateFolders } from "../workspace/files/private-files.ts";
import { pruneScratch } from "../workspace/files/scratch.ts";
import type { Processes } from "../workspace/processes/processes.ts";
import { serveCodingAgents } from "./controls/coding-agents.ts";
import { servePlacement } from "./controls/placement.ts";
import { serveSessionControl } from "./controls/session-control.ts";
import { serveSkills } from "./controls/skills.ts";
import type { CreateHostFeature } from "./lifecycle/feature.ts";
import { Steps } from "./lifecycle/steps.ts";
import { Questions } from "./questions.ts";
import { Delivery } from "./queue/delivery.ts";
import { Inbox } from "./queue/inbox.ts";
import { missedRevisions } from "./queue/missed-revisions.ts";
import { OpenQuestions } from "./queue/open-questions.ts";
import { OpenRuns } from "./queue/open-runs.ts";
import { reviseMail } from "./queue/revisions.ts";
import { Workload } from "./queue/workload.ts";
import { Announcer } from "./runs/announce.ts";
import { Archive } from "./runs/archive.ts";
import { Deletions } from "./runs/deletions.ts";
import { Endings } from "./runs/endings.ts";
import { Spawner } from "./spawn/spawner.ts";
import { SpawnQueue } from "./spawn-queue/queue.ts";
import { StandingQuestions } from "./standing-questions.ts";
import { TranscriptCache } from "./transcript-cache.ts";
import { Admission } from "./turn/admission.ts";
import { TurnPipeline } from "./turn-pipeline.ts";
import { TurnStarter } from "./turn-starter.ts";

const SCRATCH_KEPT = 7 * DAY;

export interface Host {
  /** Resumes the last process's work, then accepts new mail. */
  start(): Promise<void>;
  /** Gives running turns `graceMs` to end. The others go on at the next start. */
  stop(graceMs: number): Promise<void>;
}

/** Everything that runs sessions: a part of `bobbin start` on one machine, and all of `bobbin worker` on several. */
export function createHost(
  services: WorkerServices,
  { runtimes, processes, tools }: { runtimes: Runtimes; processes: Processes; tools: ToolRegistry },
  features: CreateHostFeature[],
): Host {
  const { store, bus, mailbox, clock, log, worker, settings } = services;
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  // Each part is built from those above it.
  const sessions = store.sessions;
  const runs = new OpenRuns(services);
  const inbox = new Inbox(services, runs);
  const delivery = new Delivery(services, inbox);
  const open = new OpenQuestions(services, runs);
  const workload = new Workload(clock, inbox, runs, open);
  const transcripts = new TranscriptCache(clock, sessions);
  const context = { ...services, sessions, inbox, runs, transcripts, workload, delivery, processes, tools };
  const created = features.map((create) => create(context));
  const queue = new SpawnQueue(context);
  const steps = new Steps(services, [missedRevisions(context, revise), ...created, queue]);
  const questions = new Questions(services, steps);
  const standing = new StandingQuestions(services, { open, inbox, runs, workload, steps });
  const base = { sessions, runs, inbox, delivery, workload, steps, questions, standing, transcripts, runtimes };
  const archive = new Archive(services, base);
  const announcer = new Announcer(services, delivery);
  const endings = new Endings(services, { ...base, archive, announcer });
  const spawner = new Spawner(services, { ...base, endings, queue }, stopping.signal);
  const admission = new Admission(services, { ...base, queue });
  const parts = { ...base, admission, archive, endings, spawner };
  const deletions = new Deletions(services, { ...parts, processes });
  const turns = new TurnStarter(log, { inbox, workload, pipeline: new TurnPipeline(services, parts) });

  const contracts = [
    ...[servePlacement, serveSessionControl, serveCodingAgents, serveSkills].map((serve) => serve(services, parts)),
    deletions.contract,
    ...created.flatMap((feature) => feature.contracts ?? []),
  ];

  function revise(key: string, message: RevisedMessage): Promise<void> {
    return reviseMail(services, parts, key, message);
  }

  async function recover(): Promise<void> {
    const unannounced = await runs.load();
    await Promise.all([inbox.load(), questions.load(), open.load(), archive.load()]);
    for (const run of unannounced) await endings.finalize(run);
    const halfMade = await spawner.recover();
    await questions.lapse((key) => inbox.of(key).length === 0);
    for (const run of runs.all()) {
      if (!runs.get(run.id) || endings.isWaiting(run) || halfMade.includes(run.sessionKey)) continue;
      await endings.cancel(run, { status: "unknown", reason: "Bobbin lost track of it in a restart. Start it again." });
    }
  }

  async function pruneFolders(): Promise<void> {
    const folders = new Set([...allWorkspaces(settings), ...(await store.workers.foldersOf(worker))]);
    for (const folder of [...folders, ...(await allPrivateFolders(settings))])
      await pruneScratch(folder, clock.now() - SCRATCH_KEPT);
  }

  return {
    async start() {
      await store.workers.saveStart(worker, clock.now());
      await recover();
      runs.on("timeout", (run) => inBackground(log, "ending a run at its deadline", endings.timeOut(run)));
      bus.subscribe("unbound", ({ key, worker: home }) => {
        if (home === worker) inBackground(log, "noting an unbound session", archive.review(key));
      });
      bus.subscribe("reconnected", () => inBackground(log, "reading the resting sessions", archive.load()));
      serveAll(bus, workerAddress(worker), contracts);
      runs.timeouts.start();
      archive.deadlines.start();
      await steps.run((feature) => feature.start?.());
      await deletions.resume();
      await standing.start();
      turns.start();
      await mailbox.receive(worker, (mail) =>
        mail.revises
          ? revise(mail.sessionKey, { text: mail.text, revises: mail.revises })
          : standing.receive(mail, (each) => delivery.receive(each)),
      );
      repeat(clock, DAY, stopping.signal, () => inBackground(log, "pruning spilled results", pruneFolders()));
    },

    async stop(graceMs) {
      stopping.abort(new ShuttingDown());
      runs.timeouts.stop();
      archive.deadlines.stop();
      turns.stop();
      await Promise.all([workload.drain(graceMs), spawner.stop()]);
      transcripts.close();
      // Together, since a turn may wait for a feature's lock.
      await Promise.all([steps.run((feature) => feature.stop?.()), workload.unwind()]);
    },
  };
}
