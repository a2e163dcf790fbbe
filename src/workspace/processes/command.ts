import { finished } from "node:stream/promises";
import { type Clock, SECOND, systemClock } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { Refusal } from "../../base/errors.ts";
import { megabytes } from "../../base/text.ts";
import { deferred, within } from "../../base/waiting.ts";
import { describeBreach } from "../limits/breach.ts";
import type { Child } from "./child.ts";
import { Output } from "./output.ts";

const MOST_UNREAD_INPUT_BYTES = 2 ** 20;
/** A descendant that escaped may hold the pipe open for ever. */
const DRAIN_MS = SECOND;

export interface CommandLimits {
  /** At each end of the output. */
  keptChars: number;
  maxOutputBytes: number;
  timeoutMs?: number;
}

export interface CommandEnd {
  failed: boolean;
  /** Such as "exit code 1". */
  summary: string;
  /** It did not end by itself: a stop, a limit or a signal ended it. */
  isCutShort: boolean;
}

/** An agent's running shell command. */
export class Command {
  readonly output: Output;
  /** Settles when it and its descendants are gone, and the output is complete. */
  readonly ended: Promise<CommandEnd>;
  readonly #child: Child;
  #end?: CommandEnd;
  readonly #stopped = deferred<string>();

  constructor(child: Child, clock: Clock, limits: CommandLimits, tidy?: () => Promise<void>) {
    this.#child = child;
    this.output = new Output(limits.keptChars);
    let bytes = 0;
    for (const stream of [child.process.stdout, child.process.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        this.output.add(text);
        bytes += Buffer.byteLength(text);
        if (bytes > limits.maxOutputBytes)
          this.stop(`ended after more than ${megabytes(limits.maxOutputBytes)} of output`);
      });
    }
    this.ended = this.#watch(clock, limits, tidy);
  }

  /** Undefined while it runs. */
  get end(): CommandEnd | undefined {
    return this.#end;
  }

  /** Await `ended` for the outcome. */
  stop(reason: string): void {
    this.#stopped.resolve(reason);
  }

  /** With no input. Once `signal` aborts, it is stopped and the reason is thrown. */
  async runToEnd(signal: AbortSignal): Promise<CommandEnd> {
    this.closeInput();
    const stop = (): void => this.stop("stopped");
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    const end = await this.ended.finally(() => signal.removeEventListener("abort", stop));
    signal.throwIfAborted();
    return end;
  }

  write(text: string): void {
    const { stdin } = this.#child.process;
    if (!stdin.writable) throw new Refusal("The command takes no more input.");
    if (stdin.writableLength > MOST_UNREAD_INPUT_BYTES) throw new Refusal("The command is not reading its input.");
    stdin.write(text);
  }

  closeInput(): void {
    this.#child.process.stdin.end();
  }

  async #watch(clock: Clock, { timeoutMs }: CommandLimits, tidy?: () => Promise<void>): Promise<CommandEnd> {
    const child = this.#child;
    const cancel = timeoutMs
      ? clock.after(timeoutMs, () => this.stop(`timed out after ${formatDuration(timeoutMs)}`))
      : undefined;
    const first = await Promise.race([child.exited, this.#stopped.promise]);
    const breach = child.breach();
    let outcome = breach ? `ended: ${describeBreach(breach)}` : first;
    cancel?.();
    await child.end();
    const streams = [child.process.stdout, child.process.stderr];
    await within(systemClock, DRAIN_MS, Promise.all(streams.map((stream) => finished(stream))));
    for (const stream of streams) stream.destroy();
    await tidy?.();
    const passed = typeof outcome !== "string" && (await child.lookBack());
    if (passed) outcome = `wrote too much: ${describeBreach(passed)}`;
    this.#end =
      typeof outcome === "string"
        ? { failed: true, summary: outcome, isCutShort: true }
        : {
            failed: outcome.code !== 0,
            summary: outcome.signal ? `ended by ${outcome.signal}` : `exit code ${outcome.code}`,
            isCutShort: Boolean(outcome.signal),
          };
    return this.#end;
  }
}
