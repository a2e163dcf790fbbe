import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { quote } from "../../base/text.ts";
import { sleep } from "../../base/waiting.ts";
import { nameOf } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { ThreadRequest } from "../../transport/contracts/threads.ts";
import type { Services } from "../../transport/services.ts";

/**
 * Waits out Discord's limit on new threads, first until `opensAt`. `tryAgain` gives the next time, or nothing once
 * it is done. Whoever asked was given a time, so they are told when it slips.
 */
export async function waitForThread(
  { clock, poster }: Pick<Services, "clock" | "poster">,
  stopping: AbortSignal,
  { session, at, opensAt }: Pick<ThreadRequest, "session" | "at"> & { opensAt: number },
  tryAgain: () => Promise<number | undefined>,
): Promise<void> {
  let promised = opensAt;
  for (let next: number | undefined = opensAt; next !== undefined; next = await tryAgain()) {
    const waitMs = Math.ceil((next - clock.now()) / SECOND) * SECOND;
    if (next > promised + MINUTE) {
      promised = next;
      const text = `Discord still limits new threads. The one for ${quote(nameOf(session))} opens in ${formatDuration(waitMs)}.`;
      await poster.post(`thread-wait/${sessionIdOf(session.key)}/${next}`, at, { kind: "notice", text });
    }
    await sleep(clock, waitMs, stopping);
  }
}
