import { once } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LOOPBACK_HOST, REGISTRIES } from "../../config/sandbox.ts";
import type { Settings } from "../../config/settings.ts";

const REGISTRY_HOSTS = [
  ...["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ...["pypi.org", "files.pythonhosted.org", "crates.io", "index.crates.io", "static.crates.io"],
  ...["proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org", "api.nuget.org"],
  ...["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "repo.packagist.org", "repo.hex.pm", "pub.dev"],
];

/** A confined process's only way out: an HTTP proxy of its own, which passes its listed hosts. */
export interface Gateway {
  /** Where it listens: a socket on Linux, else a port. */
  socket?: string;
  port?: number;
  /** The listed ports of this machine. */
  localPorts: { host: string; port: number }[];
  close(): Promise<void>;
}

export async function openGateway(
  { variables }: Settings,
  listed: string[],
  onRefused: (entry: string) => void,
): Promise<Gateway> {
  const [{ createHttpProxyServer }, { matchesDomainPatternWithPort }, { createResolvedAddressGuard }, parent] =
    await Promise.all([
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
    ]);
  const hosts = [...new Set(listed.flatMap((entry) => (entry === REGISTRIES ? REGISTRY_HOSTS : [entry])))];
  const variable = (name: string): string => variables[name.toLowerCase()] ?? variables[name] ?? "";
  const server = createHttpProxyServer({
    filter(port, spelled) {
      const host = parent.isValidHost(spelled) ? parent.canonicalizeHost(spelled) : undefined;
      if (!host) return false;
      if (hosts.some((pattern) => matchesDomainPatternWithPort(host, port, pattern))) return true;
      onRefused(entryFor(host, port));
      return false;
    },
    // A listed name must not lead to this machine, unless its address is listed too.
    lookupFor: createResolvedAddressGuard({ allowedDomains: hosts }).lookupFor,
    parentProxy: parent.resolveParentProxy({
      http: variable("HTTP_PROXY") || variable("ALL_PROXY"),
      https: variable("HTTPS_PROXY") || variable("HTTP_PROXY") || variable("ALL_PROXY"),
      noProxy: variable("NO_PROXY"),
    }),
  });
  const connections = new Set<Socket>();
  server.on("connection", (connection) => {
    connections.add(connection.once("close", () => connections.delete(connection)));
  });

  // A socket's path has about 100 bytes, which a data folder could use up.
  const folder =
    process.platform === "linux" ? await mkdtemp(join(await realpath(tmpdir()), "bobbin-net-")) : undefined;
  const socket = folder && join(folder, "proxy");
  await once(server.listen(socket ? { path: socket } : { host: "127.0.0.1", port: 0 }).unref(), "listening");
  const address = server.address();
  return {
    socket,
    port: typeof address === "object" ? address?.port : undefined,
    localPorts: hosts.flatMap((entry) => {
      const [, host, port] = LOOPBACK_HOST.exec(entry) ?? [];
      return host && port ? [{ host, port: Number(port) }] : [];
    }),
    async close() {
      server.close();
      for (const connection of connections) connection.destroy();
      if (folder) await rm(folder, { recursive: true, force: true });
    },
  };
}

/** What `sandbox.network` would have to list. */
function entryFor(host: string, port: number): string {
  if (REGISTRY_HOSTS.includes(host)) return host;
  const name = host.includes(":") ? `[${host}]` : host;
  return [80, 443].includes(port) && !LOOPBACK_HOST.test(name) ? name : `${name}:${port}`;
}
