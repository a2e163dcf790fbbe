import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pg from "pg";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root. */
const NOBODY = 65534;
const START_ATTEMPTS = 300;

/** On PATH, as conda-forge installs it, or where Debian does. */
export function findPostgres(): string | undefined {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  return [...(process.env.PATH ?? "").split(delimiter), ...debian].find((folder) => existsSync(join(folder, "initdb")));
}

/** A real PostgreSQL on loopback, with its default durability, in a scratch folder. */
export class PostgresServer {
  readonly #bin: string;
  readonly #port: number;
  readonly #folder = mkdtempSync(join(tmpdir(), "bobbin-postgres-"));
  readonly #user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  #process?: ChildProcess;
  #databases = 0;

  static async create(): Promise<PostgresServer> {
    const bin = findPostgres();
    if (!bin) throw new Error("PostgreSQL is not installed. Install Debian's or conda-forge's package `postgresql`.");
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const server = new PostgresServer(bin, (probe.address() as AddressInfo).port);
    await once(probe.close(), "close");
    await server.start();
    return server;
  }

  private constructor(bin: string, port: number) {
    this.#bin = bin;
    this.#port = port;
    if (this.#user.uid) chownSync(this.#folder, NOBODY, NOBODY);
    const options = ["-D", this.#folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
    execFileSync(join(bin, "initdb"), options, { ...this.#user, cwd: this.#folder, env: {} });
  }

  /** Gives the URL of a new, empty database. */
  async addDatabase(): Promise<string> {
    const name = `bobbin${++this.#databases}`;
    await this.query(this.#urlOf("postgres"), `CREATE DATABASE ${name}`);
    return this.#urlOf(name);
  }

  async query(url: string, sql: string): Promise<unknown[]> {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  /** After a kill, the server refuses to start until its old children have gone, so it may take several tries. */
  async start(): Promise<void> {
    const options = ["-D", this.#folder, "-p", String(this.#port), "-h", "127.0.0.1", "-k", ""];
    for (let attempt = 1; ; attempt++) {
      if (!this.#isRunning()) {
        this.#process = spawn(join(this.#bin, "postgres"), options, {
          ...this.#user,
          cwd: this.#folder,
          env: {},
          stdio: "ignore",
        });
      }
      try {
        return void (await this.query(this.#urlOf("postgres"), "SELECT 1"));
      } catch (error) {
        if (attempt === START_ATTEMPTS) throw error;
        await delay(100);
      }
    }
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (!this.#process || !this.#isRunning()) return;
    this.#process.kill(signal);
    await once(this.#process, "exit");
  }

  async close(): Promise<void> {
    await this.kill("SIGQUIT");
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #isRunning(): boolean {
    return this.#process?.exitCode === null && this.#process.signalCode === null;
  }

  #urlOf(database: string): string {
    return `postgres://postgres@127.0.0.1:${this.#port}/${database}`;
  }
}
