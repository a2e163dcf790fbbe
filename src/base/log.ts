import { type DestinationStream, type Logger, pino } from "pino";
import { messageOf, Refusal, ShuttingDown } from "./errors.ts";
import type { Secrets } from "./secrets.ts";

export type { Logger };

const ERROR_LEVEL = 50;

interface LogSettings {
  env: { LOG_LEVEL: string };
  secrets: Secrets;
}

interface LoggedError {
  type?: string;
  message: string;
  cause?: string;
  stack?: string;
}

/** JSON when piped, readable on a terminal. */
export async function createLogger({ env, secrets }: LogSettings, destination?: DestinationStream): Promise<Logger> {
  return pino(
    {
      level: env.LOG_LEVEL,
      base: undefined,
      hooks: { streamWrite: (line) => secrets.hide(line) },
      serializers: { err: describeError },
    },
    destination ?? (process.stdout.isTTY ? await readable() : undefined),
  );
}

/** One line an event. Only an error, which is Bobbin's own fault, adds its stack. */
async function readable(): Promise<DestinationStream> {
  const { default: pretty } = await import("pino-pretty");
  return pretty({
    translateTime: "SYS:HH:MM:ss",
    singleLine: true,
    sync: true,
    ignore: "err",
    messageFormat({ msg, level, err }) {
      if (!err) return String(msg);
      const { message, cause, stack } = err as LoggedError;
      const why = cause ? `${message}: ${cause}` : message;
      return `${msg} (${why})${stack && Number(level) >= ERROR_LEVEL ? `\n${stack}` : ""}`;
    },
  });
}

/** Errors from HTTP clients carry the request's body, which may hold an attachment, so only their words are kept. */
function describeError(error: unknown): LoggedError {
  if (!(error instanceof Error)) return { message: messageOf(error) };
  return {
    type: error.name,
    message: messageOf(error),
    cause: error.cause === undefined ? undefined : messageOf(error.cause),
    stack: error instanceof Refusal ? undefined : error.stack,
  };
}

/** Lets work go on that nobody awaits, and logs its failure. */
export function inBackground(log: Logger, what: string, work: Promise<unknown>): void {
  work.catch((error: unknown) => {
    if (!(error instanceof ShuttingDown)) log.error({ err: error }, `Failed: ${what}`);
  });
}
