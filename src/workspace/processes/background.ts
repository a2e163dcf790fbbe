import { randomBytes } from "node:crypto";
import { Refusal } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { oneLine, quote } from "../../base/text.ts";
import type { Command } from "./command.ts";

const MOST_RUNNING = 8;
const MOST_ENDED = 8;

export interface BackgroundCommand {
  /** Random, so that an id from before a restart names nothing. */
  id: string;
  title: string;
  command: Command;
  /** How much of the output the agent has seen. */
  seen: number;
}

/** Each session's background commands: those that run, and the latest that ended. */
export class BackgroundCommands {
  readonly #byOwner = new Map<string, BackgroundCommand[]>();
  readonly #starts = new KeyedMutex();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  add(owner: string, line: string, start: () => Promise<Command>): Promise<BackgroundCommand> {
    return this.#starts.run(owner, async () => {
      if (this.list(owner).filter(({ command }) => !command.end).length >= MOST_RUNNING) {
        throw new Refusal(`${MOST_RUNNING} background commands are running already. Kill one with the process tool.`);
      }
      const added = { id: randomBytes(3).toString("hex"), title: oneLine(line, 80), command: await start(), seen: 0 };
      inBackground(this.#log, "a background command", added.command.ended);
      const stale = this.list(owner)
        .filter(({ command }) => command.end)
        .slice(0, -MOST_ENDED);
      this.#byOwner.set(owner, [...this.list(owner).filter((entry) => !stale.includes(entry)), added]);
      return added;
    });
  }

  list(owner: string): BackgroundCommand[] {
    return this.#byOwner.get(owner) ?? [];
  }

  get(owner: string, id: string): BackgroundCommand {
    const found = this.list(owner).find((entry) => entry.id === id);
    if (found) return found;
    throw new Refusal(
      `This session has no background command ${quote(id, 40)}; a restart ends them. Use action "list".`,
    );
  }

  forget(owner: string): void {
    this.#byOwner.delete(owner);
  }
}
