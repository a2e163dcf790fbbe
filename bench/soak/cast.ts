import { join } from "node:path";
import { PostgresServer } from "../postgres-server.ts";
import { bobbin, type Launch, Program } from "../program.ts";

const WORKERS = ["east", "west"];
const ERROR_LINE = /^\{"level":[56]0,.*"msg":"(.*)"\}$/;

/** A process that the soak kills. */
export interface Victim {
  /** Resolves once it is ready for work, or has ended by itself. */
  start(): Promise<void>;
  kill(): Promise<void>;
}

/** One of Bobbin's own processes, over all of its lives. */
class BobbinProcess implements Victim {
  /** What it logged as errors, and its last words whenever it ended by itself. */
  readonly complaints: string[] = [];
  readonly #launch: Launch;
  #life?: Program;

  constructor(launch: Launch) {
    this.#launch = launch;
  }

  get isRunning(): boolean {
    return this.#life !== undefined;
  }

  async start(): Promise<void> {
    const life = new Program(this.#launch);
    this.#life = life;
    const ended = life.exited.then((code) => {
      this.#life = undefined;
      this.complaints.push(...life.lines.flatMap((line) => ERROR_LINE.exec(line)?.[1] ?? []));
      if (code !== null)
        this.complaints.push(
          `It ended with code ${code}: ${life.lines.filter((line) => !line.startsWith("{")).join(" ")}`,
        );
    });
    await life.ready().catch(() => ended);
  }

  async kill(): Promise<void> {
    await this.#life?.end("SIGKILL");
  }
}

/** Every process of one installation. */
export interface Cast {
  bobbins: BobbinProcess[];
  /** Each as often as it is to be picked. */
  victims: Victim[];
  close(): Promise<void>;
}

/** `bobbin start` alone on SQLite, or with two workers on a PostgreSQL of their own. */
export async function castOf(folder: string, env: NodeJS.ProcessEnv, onPostgres: boolean): Promise<Cast> {
  const postgres = onPostgres ? await PostgresServer.create() : undefined;
  const shared = { ...env, DATABASE_URL: await postgres?.addDatabase() };
  const processOf = (command: string, name: string): BobbinProcess => {
    const own = { BOBBIN_WORKER: name, BOBBIN_DATA_DIR: join(folder, name) };
    return new BobbinProcess({ args: bobbin(command), cwd: folder, env: { ...shared, ...own } });
  };
  const bobbins = [processOf("start", "bot"), ...(postgres ? WORKERS.map((name) => processOf("worker", name)) : [])];
  return {
    bobbins,
    victims: postgres ? [...bobbins, ...bobbins, ...bobbins, postgres] : bobbins,
    async close() {
      await Promise.all(bobbins.map((each) => each.kill()));
      await postgres?.close();
    },
  };
}
