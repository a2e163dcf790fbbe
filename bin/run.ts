import { isatty } from "node:tty";
import { SECOND } from "../src/base/clock.ts";
import { createLogger } from "../src/base/log.ts";
import { deferred } from "../src/base/waiting.ts";
import type { Settings } from "../src/config/settings.ts";
import { assemble, type Options } from "./assemble.ts";

/** A bot stops within the ten seconds that Docker allows. A worker drains, as nobody is cut off meanwhile. */
const GRACE = { bot: 3 * SECOND, worker: 60 * SECOND };

/** Under npm, one Ctrl-C arrives twice: from the terminal, and passed on. */
const ECHO_WITHIN = SECOND / 2;

/** Runs until SIGTERM or SIGINT. A second signal does not wait for the shutdown. SIGHUP reloads. */
export async function run(role: Options["role"], settings: Settings, readSettings: () => Settings): Promise<void> {
  const log = await createLogger(settings);
  process.on("unhandledRejection", (error) => log.error({ err: error }, "A promise failed unheard."));
  process.on("uncaughtException", (error) => {
    log.fatal({ err: error }, "Bobbin crashed. Its work is stored, and goes on at the next start.");
    process.exit(1);
  });

  const signalled = deferred();
  let firstSignalAt: number | undefined;
  for (const signal of ["SIGTERM", "SIGINT"] as const) {
    process.on(signal, () => {
      firstSignalAt ??= performance.now();
      if (performance.now() - firstSignalAt > ECHO_WITHIN) process.exit(1);
      signalled.resolve();
    });
  }

  const bobbin = assemble({ role, settings, readSettings, log, startedAt: performance.timeOrigin });
  const hadTerminal = isatty(1);
  process.on("SIGHUP", () => {
    // A terminal that closes sends the same signal, and leaves nowhere to log.
    if (hadTerminal && !isatty(1)) process.exit(1);
    bobbin.reload();
  });
  const failure = bobbin.started.then(() => bobbin.failed).then((refusal) => Promise.reject(refusal));
  try {
    await Promise.race([signalled.promise, failure]);
    log.info("Stopping.");
    await bobbin.stop(GRACE[role]);
  } finally {
    await bobbin.stop(0);
  }
}
