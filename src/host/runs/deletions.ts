import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import { threadAudience } from "../../domain/audience.ts";
import type { Session } from "../../domain/session.ts";
import type { SessionsRepository } from "../../store/repositories/sessions.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { SESSION_DELETION } from "../../transport/contracts/session-deletion.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { removeAttachments } from "../../workspace/files/attachments.ts";
import { removeScratchFile, scratchFilesNamedIn } from "../../workspace/files/scratch.ts";
import type { Processes } from "../../workspace/processes/processes.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Inbox } from "../queue/inbox.ts";
import type { Workload } from "../queue/workload.ts";
import type { Archive } from "./archive.ts";
import type { Endings } from "./endings.ts";

interface Parts {
  records: SessionsRepository;
  inbox: Inbox;
  workload: Workload;
  steps: Steps;
  archive: Archive;
  endings: Endings;
  processes: Processes;
}

/** The one way in which a session is deleted. The intent is stored first, so that a restart can finish it. */
export class Deletions {
  readonly contract: Served = SESSION_DELETION.servedBy({
    check: ({ key }) => this.#check(key),
    delete: ({ key, by }) => this.#delete(key, by),
    deleteIfArchived: ({ key, before }) => this.#deleteIfArchived(key, before),
  });
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
  }

  async resume(): Promise<void> {
    const { store, worker, log } = this.#services;
    const { inbox, workload } = this.#parts;
    for (const { key } of (await store.deletions.list()).filter((each) => each.worker === worker)) {
      const finishing = inbox.whileClosed(key, () => workload.whenIdle(key, () => this.#erase(key)));
      inBackground(log, "deleting a session", finishing);
    }
  }

  async #check(key: string): Promise<void> {
    const session = await this.#parts.records.get(key);
    await this.#parts.steps.run((feature) => feature.beforeDelete?.(session));
  }

  #delete(key: string, by: string): Promise<void> {
    const { inbox, workload, endings, archive, records, steps } = this.#parts;
    return inbox.whileClosed(key, async () => {
      const waitingBlobs = inbox.of(key).flatMap(({ files = [] }) => files.map(({ blobId }) => blobId));
      steps.stopWork((session) => session.key === key);
      await endings.stop(key, { status: "error", stopped: true, reason: `Stopped by ${quote(by)}.` });
      await workload.whenIdle(key, async () => {
        // Only once its processes have ended is it sure that no more work appears.
        await archive.release(await records.get(key));
        await this.#check(key);
        await this.#services.store.blobs.remove(...waitingBlobs);
        await this.#erase(key);
      });
    });
  }

  async #deleteIfArchived(key: string, before: number): Promise<void> {
    const { inbox, workload, records } = this.#parts;
    const refuseIfInUse = async (): Promise<void> => {
      const { archivedAt = before } = await records.get(key);
      if (archivedAt >= before || (await records.threadOf(key)) || workload.isBusy(key))
        throw new Refusal("It is in use again.");
    };
    await refuseIfInUse();
    await workload.whenIdle(key, async () => {
      // Git takes a while, and no message should be turned away for a session that then stays.
      await this.#check(key);
      await inbox.whileClosed(key, () => refuseIfInUse().then(() => this.#erase(key)));
    });
  }

  async #erase(key: string): Promise<void> {
    const { store, worker, bus } = this.#services;
    const { records, archive, steps, processes } = this.#parts;
    const session = await records.find(key);
    if (session) {
      await store.deletions.save({ key, worker });
      await archive.release(session);
      await this.#removeFiles(session);
      await steps.run((feature) => feature.closeSession?.(session));
      await steps.run((feature) => feature.deleteSession?.(session));
      await processes.sandbox.forget(key);
      const runs = await store.runs.listFor([threadAudience(key)]);
      await store.runs.removeEnded(...runs.flatMap(({ id, sessionKey }) => (sessionKey === key ? id : [])));
      await records.deleteWithTranscript(key);
    }
    await store.textIndex.remove(key);
    await store.resting.remove(key);
    await store.deletions.finish(key);
    bus.publish("lifecycle", { type: "deleted", sessionKey: key });
  }

  /** What was sent to it, and the long results that it saved. */
  async #removeFiles(session: Session): Promise<void> {
    const { store, settings } = this.#services;
    const workspace = workspaceOf(settings, session);
    if (session.attachmentsDir) await removeAttachments(workspace, session.attachmentsDir);
    let isOwn = true;
    for await (const [, entry] of this.#parts.records.entriesOf(session)) {
      // A fork begins with a copy of another session's entries, whose files are not its own.
      if (entry.kind === "prompt") isOwn = session.depth === 0 || entry.at >= session.createdAt;
      if (!isOwn) continue;
      const messages = entry.kind === "prompt" ? entry.messages.filter(({ kind }) => kind !== "announce") : [];
      for (const { blobIds, images } of messages)
        await store.blobs.remove(...(blobIds ?? images.map(({ blobId }) => blobId)));
      for (const { text } of entry.kind === "tool-result" ? [entry] : messages) {
        for (const path of scratchFilesNamedIn(text)) await removeScratchFile(workspace, path);
      }
    }
  }
}
