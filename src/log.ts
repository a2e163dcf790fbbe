import { type DestinationStream, type Logger, pino } from "pino";
import type { Settings } from "./config/settings.ts";
import { ShuttingDown } from "./errors.ts";

export type { Logger };

/** JSON when piped, readable on a terminal. */
export async function createLogger({ env, secrets }: Settings, destination?: DestinationStream): Promise<Logger> {
  const readable = !destination && process.stdout.isTTY;
  return pino(
    {
      level: env.LOG_LEVEL,
      base: undefined,
      hooks: { streamWrite: (line) => secrets.hide(line) },
      serializers: { err: describeError },
    },
    readable ? (await import("pino-pretty")).default({ translateTime: "SYS:HH:MM:ss", sync: true }) : destination,
  );
}

/** Errors from HTTP clients carry the request's body, which may hold an attachment. */
function describeError(error: unknown): object {
  return error instanceof Error
    ? { type: error.name, message: error.message, stack: error.stack }
    : { message: String(error) };
}

/** Lets work go on that nobody awaits, and logs its failure. */
export function inBackground(log: Logger, what: string, work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    if (!(error instanceof ShuttingDown)) log.error({ err: error }, `Failed: ${what}`);
  });
}
