import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import { connect, createServer, type Server, type Socket } from "node:net";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import { LOOPBACK_HOST } from "../../config/sandbox.ts";
import type { Settings } from "../../config/settings.ts";
import { createGateway, type HostPolicy } from "./gateway.ts";
import { type Address, NetworkNamespace } from "./network-namespace.ts";
import { cannotStart } from "./start-failure.ts";

const PROXY: Address = { host: "127.0.0.1", port: 3128 };

/** The network that all processes of one session share. It passes what any of those that run may reach. */
export class SessionNetwork {
  /** Linux only. */
  readonly namespace?: NetworkNamespace;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #policies = new Set<HostPolicy>();
  readonly #servers = new Map<string, Server>();
  readonly #sockets = new Set<Socket>();
  readonly #changes = new KeyedMutex();
  #proxy?: URL;

  constructor(settings: Settings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    if (process.platform === "linux") this.namespace = new NetworkNamespace(settings);
  }

  /** Lets a process use it until `leave`. Returns the proxy's address inside. */
  async join(policy: HostPolicy): Promise<URL> {
    this.#policies.add(policy);
    const hosts = await policy.allowed();
    return this.#changes.run("", () => this.#open(hosts));
  }

  leave(policy: HostPolicy): void {
    this.#policies.delete(policy);
  }

  close(): Promise<void> {
    return this.#changes.run("", async () => {
      for (const server of this.#servers.values()) server.close();
      for (const socket of this.#sockets) socket.destroy();
      await this.namespace?.close();
    });
  }

  async #open(hosts: string[]): Promise<URL> {
    // A listed port of this machine shows on the session's localhost, also to clients that know no proxy.
    const ports = [...new Set(hosts)].flatMap((entry) => {
      const [, name, port] = LOOPBACK_HOST.exec(entry) ?? [];
      if (!this.namespace || !name || !port || this.#servers.has(entry)) return [];
      return { entry, host: name.replace(/[[\]]/g, ""), port: Number(port) };
    });
    const inside = ports.map(({ host, port }) => ({ host: host === "localhost" ? PROXY.host : host, port }));
    if (this.#proxy && ports.length === 0) return this.#proxy;

    const [servers, gateway] = await Promise.all([
      this.#listen([...(this.#proxy ? [] : [PROXY]), ...inside]),
      this.#proxy ? undefined : this.#createGateway(),
    ]);
    this.#proxy ??= this.#serveProxy(servers.shift(), gateway);
    for (const [index, { entry, ...address }] of ports.entries()) {
      const server = servers[index];
      if (!server) this.#log.warn({ entry }, "A listed port is taken inside the sandbox");
      else
        this.#serve(entry, server, (socket) => inBackground(this.#log, "a relay", this.#relay(socket, entry, address)));
    }
    return this.#proxy;
  }

  /** macOS has one localhost for all, so there only the proxy needs a port. */
  async #listen(addresses: Address[]): Promise<(Server | undefined)[]> {
    if (this.namespace) return this.namespace.listen(addresses);
    const server = createServer().listen(0, PROXY.host).unref();
    await once(server, "listening");
    return [server];
  }

  #createGateway(): Promise<HttpServer> {
    return createGateway(this.#settings, {
      allowed: () => this.#allowed(),
      onRefused: (entry) => [...this.#policies].at(-1)?.onRefused(entry),
    });
  }

  #serveProxy(server: Server | undefined, gateway: HttpServer | undefined): URL {
    if (!server || !gateway) throw cannotStart("its proxy could not open a port. Run `bobbin doctor`.");
    this.#serve("proxy", server, (socket) => gateway.emit("connection", socket));
    return new URL(`http://${PROXY.host}:${Object(server.address()).port}`);
  }

  #serve(name: string, server: Server, handle: (socket: Socket) => void): void {
    this.#servers.set(name, server);
    server.on("connection", (socket) => handle(this.#track(socket)));
    server.on("error", (err) => this.#log.warn({ err }, "A port of the sandbox failed"));
  }

  #track(socket: Socket): Socket {
    // A client may finish sending long before the answer is complete.
    socket.allowHalfOpen = true;
    this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
    return socket.on("error", (err) => this.#log.debug({ err }, "A connection of the sandbox broke"));
  }

  async #allowed(): Promise<string[]> {
    return (await Promise.all([...this.#policies].map((policy) => policy.allowed()))).flat();
  }

  async #relay(inside: Socket, entry: string, address: Address): Promise<void> {
    if (!(await this.#allowed()).includes(entry) || inside.destroyed) return void inside.destroy();
    const outside = this.#track(connect(address));
    inside.pipe(outside).pipe(inside);
    inside.once("close", () => outside.destroySoon());
    outside.once("close", () => inside.destroySoon());
  }
}
