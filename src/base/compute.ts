import { once } from "node:events";
import { createRequire } from "node:module";
import { type Clock, SECOND } from "./clock.ts";
import { formatDuration } from "./durations.ts";
import { codeOf, Refusal } from "./errors.ts";
import { unlessAborted, within } from "./waiting.ts";

const TIME_LIMIT = 10 * SECOND;
const HEAP_LIMIT_MB = 512;
/** So few steps take less time than a thread takes to start. */
const QUICK_STEPS = 2_000_000;

/** Work on outside text whose time can grow faster than the text. */
export interface Computation<Input, Output, Library> {
  /** A thread gets it as source text, so it may refer only to its arguments, to globals and to `helpers`. */
  run(input: Input, library: Library): Output;
  helpers?: ((...args: never[]) => unknown)[];
  /** The package that `run` is given, or a list of them. */
  library?: string | string[];
  /** The most steps that an input can take, where that is known. */
  steps?(input: Input): number;
  /** What to do instead, if it takes too much. */
  advice: string;
}

export interface ComputeContext {
  clock: Clock;
  turn: { signal: AbortSignal };
}

/** Applies `action` to one package, or to each of a list. */
function forPackages(names: string | string[] | undefined, action: (name: string) => unknown): unknown {
  return Array.isArray(names) ? names.map((name) => action(name)) : names && action(names);
}

/** Runs it in a thread of its own unless it is sure to be quick, so that no session waits for it and Stop ends it. */
export async function compute<Input, Output, Library = undefined>(
  { run, helpers = [], library, steps, advice }: Computation<Input, Output, Library>,
  input: Input,
  { clock, turn }: ComputeContext,
): Promise<Output> {
  const require = createRequire(import.meta.url);
  if (steps && steps(input) <= QUICK_STEPS) return run(input, forPackages(library, require) as Library);

  const { Worker } = await import("node:worker_threads");
  const source = `${helpers.join("\n")}
    const { parentPort, workerData: { input, library } } = require("node:worker_threads");
    parentPort.postMessage((${run})(input, (${forPackages})(library, require)));`;
  const thread = new Worker(source, {
    eval: true,
    execArgv: [],
    workerData: { input, library: forPackages(library, require.resolve) },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  });
  try {
    const answer = await within(clock, TIME_LIMIT, unlessAborted(once(thread, "message"), turn.signal));
    if (answer) return answer[0];
    throw new Refusal(`That was given up after ${formatDuration(TIME_LIMIT)}. ${advice}`);
  } catch (error) {
    if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
    throw new Refusal(`That takes over ${HEAP_LIMIT_MB} MB of memory. ${advice}`, { cause: error });
  } finally {
    // The outcome is settled, and a failure that crosses the termination must not end the process.
    await thread.on("error", () => undefined).terminate();
  }
}
