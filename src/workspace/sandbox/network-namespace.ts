import { spawn } from "node:child_process";
import { once } from "node:events";
import { type FileHandle, open } from "node:fs/promises";
import { Server } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import { cannotStart, explainFailure, requireProgram } from "./start-failure.ts";

export interface Address {
  host: string;
  port: number;
}

/** Opens ports in the namespace that it runs in, and hands each to Bobbin. It exits when Bobbin disconnects. */
const LISTENER = `
  process.on("message", ({ host, port }) => {
    const server = require("node:net").createServer();
    server.on("error", () => process.send(process.pid));
    server.listen({ host, port, backlog: 4096 }, () => process.send(process.pid, server, () => server.close()));
  });`;

/**
 * One session's localhost on Linux. Open files keep it alive, so it needs no process and ends with Bobbin. Nothing
 * leads out of it but the ports that Bobbin itself listens on.
 */
export class NetworkNamespace {
  readonly #settings: Settings;
  #files: FileHandle[] = [];

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** The start of a command line that runs a program in it. Call `listen` first. */
  get entering(): string[] {
    const [user, net] = this.#files.map(({ fd }) => `/proc/${process.pid}/fd/${fd}`);
    return [requireProgram(this.#settings, "nsenter"), `--user=${user}`, `--net=${net}`, "--preserve-credentials"];
  }

  /** Returns a server for each address, or undefined where the port is taken. The first call makes the namespace. */
  async listen(addresses: Address[]): Promise<(Server | undefined)[]> {
    const isNew = this.#files.length === 0;
    const making = [requireProgram(this.#settings, "bwrap"), "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"];
    const [command = "", ...args] = [...(isNew ? making : this.entering), process.execPath, "-e", LISTENER];
    const helper = spawn(command, args, { cwd: "/", env: {}, stdio: ["ignore", "ignore", "pipe", "ipc"] });
    const failure = Promise.all([helper.stderr && text(helper.stderr), once(helper, "exit")]).then(([complaint]) => {
      throw cannotStart(explainFailure(complaint ?? ""));
    });
    const servers: (Server | undefined)[] = [];
    try {
      for (const address of addresses) {
        const answered = once(helper, "message");
        // If it cannot be sent, the helper has ended, and says why.
        helper.send(address, () => undefined);
        const [pid, server] = await Promise.race([answered, failure]);
        servers.push(server instanceof Server ? server.unref() : undefined);
        if (this.#files.length === 0) await this.#hold(z.int().parse(pid));
      }
    } finally {
      if (helper.connected) helper.disconnect();
    }
    return servers;
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.splice(0).map((file) => file.close()));
  }

  async #hold(pid: number): Promise<void> {
    this.#files = await Promise.all(["user", "net"].map((kind) => open(`/proc/${pid}/ns/${kind}`)));
  }
}
