import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import type { Place } from "../../domain/place.ts";
import { firingsOf } from "../../features/schedules/when.ts";
import type { Store } from "../../store/store.ts";

/**
 * What was open at the backup may have been done since, and nothing can tell. So none of it is taken up again, and
 * each place where something was open is told. Run twice, it changes nothing more.
 */
export async function settleRestored(store: Store, takenAt: number, now: number): Promise<void> {
  const notices = new Map<string, { place: Place; lines: Set<string> }>();
  const tell = (place: Place | undefined, line: string): void => {
    if (!place) return;
    const lines = notices.get(place.channelId)?.lines ?? new Set();
    notices.set(place.channelId, { place, lines: lines.add(line) });
  };
  const UNDER_WAY = "What was under way here then is not done again. Ask again for anything that is still missing.";

  const mails = await store.mail.listWaiting();
  for (const mail of mails) tell((await store.sessions.threadOf(mail.sessionKey)) ?? mail.place, UNDER_WAY);
  for (const { operation } of await store.tasks.listUnfinished()) tell(operation?.place, UNDER_WAY);
  for (const session of await store.sessions.findAll(new Set(mails.map(({ sessionKey }) => sessionKey)))) {
    const transcript = await store.sessions.transcriptOf(session);
    const lastOf = (wanted: string): number => transcript.lastIndexOf(({ kind }) => kind === wanted);
    if (lastOf("prompt") <= lastOf("end")) continue;
    await transcript.append({ kind: "end", at: now, status: "unknown", reason: "Bobbin was restored from a backup." });
  }

  for (const schedule of await store.schedules.list()) {
    const { id, cron, timezone, nextAt: plannedAt, paused, place } = schedule;
    if (paused || plannedAt > now) continue;
    const [nextAt] = cron ? await firingsOf(cron, timezone, now, 1) : [];
    await (nextAt === undefined ? store.schedules.remove(id) : store.schedules.save({ ...schedule, nextAt }));
    if (nextAt === undefined)
      tell(place, `The schedule ${quote(schedule.task, 60)} was due since, and does not run now.`);
  }

  await store.restoring.dropOpenWork(now);
  const opening = `Bobbin was restored from a backup of <t:${Math.floor(takenAt / 1000)}:f>.`;
  for (const [order, { place, lines }] of [...notices.values()].entries()) {
    const body = { kind: "notice", text: [opening, ...lines].join(" ") } as const;
    const id = `restored/${idFrom(String(now), place.channelId)}`;
    await store.outbox.save({ id, place, body, at: now, order, isRestoreNotice: true });
  }
}
