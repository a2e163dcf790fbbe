import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { pino } from "pino";
import { vi } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { deferred } from "../../src/base/waiting.ts";
import { Processes } from "../../src/workspace/processes/processes.ts";
import { hang } from "../support/bot.ts";
import { TestClock } from "../support/clock.ts";
import { openWatched } from "./store.ts";

/** How long a stopped bot must have written nothing before it counts as done. */
const QUIET_MS = 150;

/**
 * One life of a bot, which ends as if by `kill -9` at its nth store write or Discord call. From then on its writes
 * hang and its line to Discord is cut, so nothing that it still does has any effect.
 *
 * `fate` is `{ at: "write" | "call" | "applied call", nth }`, or nothing for a life that goes on. With `tables`,
 * only writes to those count. With `isStop`, that write begins a slow stop: turns are aborted and processes ended, but
 * the store stays open for whatever still runs, as it does while the last posts leave.
 */
export class Life {
  clock = new TestClock();
  isDead = false;
  /** The step that it died at. */
  diedAt;
  database;
  #steps = 0;
  #lastWriteAt = 0;
  #death = deferred();
  #sockets = new Set();
  #bot;
  #fate;
  #line;
  #unhook;

  constructor(bot, fate) {
    this.#bot = bot;
    this.#fate = fate;
  }

  /** Resolves once it is online, or dead. */
  async begin() {
    const bot = this.#bot;
    bot.env.DISCORD_API_URL = await this.#openLine();
    this.#unhook = bot.discord.intercept(({ method, path }) => {
      if (!this.#isLast(this.#fate?.at.endsWith("call"))) return undefined;
      this.#die(`${method} ${path}`);
      return this.#fate.at === "call" ? "drop" : "lose-response";
    });
    const openDatabase = async (dataDir) => {
      this.database = await openWatched(dataDir, (...write) => this.#write(...write));
      return this.database;
    };
    const log = pino({ level: "error" }, { write: (line) => this.isDead || bot.logs.push(JSON.parse(line)) });
    await this.unlessDead(bot.start({ clock: this.clock, openDatabase, log }));
  }

  unlessDead(work) {
    return Promise.race([work, this.#death.promise]);
  }

  /** Frees the data folder. The clock runs fast meanwhile, as a stop waits a moment for writes that never end. */
  async bury() {
    this.#die();
    const stopped = this.#bot.stop().then(() => true);
    while (!(await Promise.race([stopped, delay(1)]))) this.clock.advance(SECOND);
    // The first write comes before Bobbin has taken charge of the database.
    await Promise.allSettled([this.database?.close()]);
  }

  async #write(apply, table, method) {
    if (this.isDead) return hang();
    const isLast = this.#isLast(this.#fate?.at === "write" && (this.#fate.tables?.includes(table) ?? true));
    const applied = apply();
    this.#lastWriteAt = Date.now();
    if (isLast && this.#fate.isStop) this.#stopSlowly(`${method} in ${table}`);
    else if (isLast) this.#die(`${method} in ${table}`);
    const result = await applied;
    return this.isDead ? hang() : result;
  }

  #isLast(counts) {
    return counts && !this.isDead && ++this.#steps === this.#fate.nth;
  }

  #stopSlowly(step) {
    const life = this;
    const close = vi.spyOn(Processes.prototype, "close").mockImplementation(async function () {
      close.mockRestore();
      await this.close();
      do await delay(QUIET_MS);
      while (Date.now() - life.#lastWriteAt < QUIET_MS);
      life.#die(step);
    });
    void this.#bot.stop();
  }

  #die(step) {
    if (this.isDead) return;
    this.isDead = true;
    this.diedAt = step;
    this.#unhook();
    this.#line.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#death.resolve();
  }

  async #openLine() {
    const { port } = new URL(this.#bot.discord.apiUrl);
    this.#line = createServer({ noDelay: true }, (near) => {
      const far = connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
      near.pipe(far).pipe(near);
      for (const socket of [near, far]) this.#sockets.add(socket.on("error", () => near.destroy()));
    }).listen(0, "127.0.0.1");
    await once(this.#line, "listening");
    return `http://127.0.0.1:${this.#line.address().port}/api`;
  }
}
