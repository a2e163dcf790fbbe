import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const ROOT = dirname(createRequire(import.meta.url).resolve("bobbin/package.json"));
const LINES_KEPT = 1000;

export const built = (path: string): string => join(ROOT, "dist", path);

export interface Launch {
  /** Node's arguments. */
  args: string[];
  cwd: string;
  /** The whole of its environment. */
  env: NodeJS.ProcessEnv;
}

export const bobbin = (...args: string[]): string[] => [built("bin/bobbin.js"), ...args];

/** A Node program as a process of its own, such as the built bot. */
export class Program {
  readonly process: ChildProcess;
  /** The latest lines of both its outputs. */
  readonly lines: string[] = [];
  /** Its exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  readonly #events = new EventEmitter();

  constructor({ args, cwd, env }: Launch) {
    this.process = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    this.exited = once(this.process, "close").then(([code]) => code);
    for (const input of [this.process.stdout, this.process.stderr]) {
      if (!input) continue;
      createInterface({ input }).on("line", (line) => {
        if (this.lines.push(line) > LINES_KEPT) this.lines.shift();
        this.#events.emit("line", line);
      });
    }
  }

  /** Gives the next line that fits, and fails if the program ends first. */
  prints(wanted: RegExp): Promise<string> {
    return new Promise((resolve, reject) => {
      const onLine = (line: string): void => {
        if (!wanted.test(line)) return;
        this.#events.off("line", onLine);
        resolve(line);
      };
      this.#events.on("line", onLine);
      this.exited.then((code) => reject(new Error(`It ended (${code}) before ${wanted}:\n${this.lines.join("\n")}`)));
    });
  }

  /** Call it at once after the start. */
  async ready(): Promise<this> {
    await this.prints(/is online|is ready/);
    return this;
  }

  end(signal: NodeJS.Signals): Promise<number | null> {
    this.process.kill(signal);
    return this.exited;
  }
}
