import { Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import { workerAddress } from "../../domain/addresses.ts";
import { threadAudience } from "../../domain/audience.ts";
import type { Session } from "../../domain/session.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { SESSION_DELETION } from "../../transport/contracts/session-deletion.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { unlessUnreachable } from "../../transport/workers.ts";
import { removeAttachments } from "../../workspace/files/attachments.ts";
import { privateFolderOf } from "../../workspace/files/private-files.ts";
import { removeScratchFile, scratchFilesNamedIn } from "../../workspace/files/scratch.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Archive } from "./archive.ts";
import type { Endings } from "./endings.ts";

interface Parts extends Pick<HostContext, "sessions" | "inbox" | "workload" | "processes" | "transcripts"> {
  steps: Steps;
  archive: Archive;
  endings: Endings;
}

/** The one way in which a session is deleted. The intent is stored first, so that a restart can finish it. */
export class Deletions {
  readonly contract: Served = SESSION_DELETION.servedBy({
    check: ({ key }) => this.#check(key),
    delete: ({ key, by }) => this.#delete(key, by).then(() => this.#shred()),
    reloadFork: async ({ key }) => inBackground(this.#services.log, "reloading a fork", this.#reloadFork(key)),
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
      inBackground(
        log,
        "deleting a session",
        finishing.then(() => this.#shred()),
      );
    }
  }

  /** The rows are gone either way, and the daily compaction does this again. */
  async #shred(): Promise<void> {
    const { store, log } = this.#services;
    await store.deletions.shred().catch((err: unknown) => log.warn({ err }, "Deleted rows could not be shredded."));
  }

  async #check(key: string): Promise<void> {
    const session = await this.#parts.sessions.get(key);
    await this.#parts.steps.run((feature) => feature.beforeDelete?.(session));
  }

  #delete(key: string, by: string): Promise<void> {
    const { inbox, workload, endings, archive, sessions, steps } = this.#parts;
    return inbox.whileClosed(key, async () => {
      const waitingBlobs = inbox.of(key).flatMap(({ files = [] }) => files.map(({ blobId }) => blobId));
      steps.stopWork((session) => session.key === key);
      await endings.stop(key, { status: "error", stopped: true, reason: `Stopped by ${quote(by)}.` });
      await workload.whenIdle(key, async () => {
        // Only once its processes have ended is it sure that no more work appears.
        await archive.release(await sessions.get(key));
        await this.#check(key);
        await this.#services.store.blobs.remove(...waitingBlobs);
        await this.#erase(key);
      });
    });
  }

  async #deleteIfArchived(key: string, before: number): Promise<void> {
    const { inbox, workload, sessions } = this.#parts;
    const refuseIfInUse = async (): Promise<void> => {
      const { archivedAt = before } = await sessions.get(key);
      if (archivedAt >= before || (await sessions.threadOf(key)) || workload.isBusy(key))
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
    const { sessions, archive, steps, processes } = this.#parts;
    const session = await sessions.find(key);
    if (session) {
      await store.deletions.save({ key, worker });
      await store.deletions.markDeleted(session);
      await archive.release(session);
      await this.#eraseCopies(key);
      await this.#removeFiles(session);
      await steps.run((feature) => feature.closeSession?.(session));
      await steps.run((feature) => feature.deleteSession?.(session));
      await processes.sandbox.forget(key);
      const runs = await store.runs.listFor([threadAudience(key)]);
      await store.runs.removeEnded(...runs.flatMap(({ id, sessionKey }) => (sessionKey === key ? id : [])));
      await sessions.deleteWithTranscript(key);
    }
    await store.textIndex.remove(key);
    await store.copies.remove(key);
    await store.deletions.removeLeftovers(key);
    await store.resting.remove(key);
    await store.deletions.finish(key);
    bus.publish("lifecycle", { type: "deleted", sessionKey: key });
  }

  /** A fork loses what it inherited. A session that only served this one, as a reviewer does, goes with it. */
  async #eraseCopies(sourceKey: string): Promise<void> {
    const { store, bus } = this.#services;
    for (const copy of await store.copies.listFrom(sourceKey)) {
      const { key } = copy;
      const session = await this.#parts.sessions.find(key);
      if (!session) continue;
      if (copy.entries === undefined) {
        await this.#delete(key, "Bobbin");
        continue;
      }
      const isErased = await store.copies.isErased(copy);
      if (!isErased) await store.copies.erase(copy);
      await store.textIndex.remove(key);
      if (!isErased)
        await unlessUnreachable(SESSION_DELETION.at(bus, workerAddress(session.worker)).reloadFork({ key }));
    }
  }

  /** A running turn still has the inherited entries in memory, and may summarise them. */
  #reloadFork(key: string): Promise<void> {
    const { copies } = this.#services.store;
    const { workload, transcripts } = this.#parts;
    const wasBusy = workload.isBusy(key);
    return workload.whenIdle(key, async () => {
      const copy = wasBusy && (await copies.find(key));
      if (copy) await copies.erase(copy);
      transcripts.forget(key);
    });
  }

  /** What was sent to it, and the long results that it saved. */
  async #removeFiles(session: Session): Promise<void> {
    const { store, settings } = this.#services;
    const workspace = workspaceOf(settings, session);
    if (session.attachmentsDir) await removeAttachments(workspace, session.attachmentsDir);
    const folders = [workspace, privateFolderOf(settings, session) ?? []].flat();
    let isOwn = true;
    const inherited = (await store.copies.find(session.key))?.entries;
    for await (const [, entry] of this.#parts.sessions.entriesOf(session, inherited)) {
      // The files of a fork's inherited entries are not its own, and an undo repeats those entries.
      if (entry.kind === "prompt") isOwn = session.depth === 0 || entry.at >= session.createdAt;
      if (!isOwn) continue;
      const messages = entry.kind === "prompt" ? entry.messages.filter(({ kind }) => kind !== "announce") : [];
      for (const { blobIds, images } of messages)
        await store.blobs.remove(...(blobIds ?? images.map(({ blobId }) => blobId)));
      if (entry.kind === "tool-result") await store.blobs.remove(...(entry.images ?? []).map(({ blobId }) => blobId));
      for (const { text } of entry.kind === "tool-result" ? [entry] : messages) {
        for (const path of scratchFilesNamedIn(text))
          for (const folder of folders) await removeScratchFile(folder, path);
      }
    }
  }
}
