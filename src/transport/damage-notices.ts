import { idFrom } from "../base/ids.ts";
import { inBackground } from "../base/log.ts";
import type { DamagedRow } from "../store/table.ts";
import type { Services } from "./services.ts";

/** The tables where a lost row would leave people writing, or waiting, in vain. */
const NOTICES: Record<string, string | undefined> = {
  mail: "A message that waited here is damaged in Bobbin's database. If it gets no answer, send it again.",
  bindings:
    "This thread's link to its session is damaged in Bobbin's database. Use `/focus` to bring the session back.",
};

/** Quotes within a stored text are escaped, so only a record's own field can match. */
const CHANNEL = /"channelId":"(\d+)"/;

/** Tells a damaged row's channel, once, if what is left of the row still names it. */
export function tellOfDamagedRows({ health, log, poster, store }: Services): void {
  async function tell({ table, key, stored }: DamagedRow): Promise<void> {
    const [text, channelId] = [NOTICES[table], CHANNEL.exec(stored)?.[1]];
    if (!text || !channelId) return;
    const id = `damage/${idFrom(table, key, stored)}`;
    if (await store.damage.wasTold(id)) return;
    await poster.post(id, { channelId }, { kind: "notice", text });
    await store.damage.markTold(id);
  }
  health.on("damagedRow", (row) => inBackground(log, "telling of a damaged row", tell(row)));
}
