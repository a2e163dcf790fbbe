import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

const LOOPBACK = "127.0.0.1";
const NAMES = ["discord.bobbin.test", "model.bobbin.test"];

/** For NODE_OPTIONS: every name is this machine, so a request that skips the proxy stays on loopback too. */
export const LOCAL_NAMES = `--import=data:text/javascript,${encodeURIComponent(`
  import dns from "node:dns";
  import { syncBuiltinESMExports } from "node:module";
  const { lookup } = dns;
  dns.lookup = (_, ...rest) => lookup("${LOOPBACK}", ...rest);
  syncBuiltinESMExports();
`)}`;

async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, LOOPBACK), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

function relay(socket, port) {
  const onward = connect(port, LOOPBACK);
  pipeline(socket, onward, socket, () => socket.destroy());
  return onward;
}

/** A forward proxy (RFC 9110, 9.3.6 and 11.7) that wants a login, and takes every host for this machine. */
export async function startProxy(login) {
  /** `CONNECT host` or `METHOD host/path`, for each request that it let through. */
  const seen = [];
  /** The ports that its tunnels come from. */
  const tunnels = new Set();
  const admits = ({ headers }) => headers["proxy-authorization"] === `Basic ${Buffer.from(login).toString("base64")}`;
  const server = createServer((incoming, response) => {
    if (!admits(incoming)) return void response.writeHead(407).end();
    const { hostname, port, pathname, search } = new URL(incoming.url);
    const { method, headers } = incoming;
    seen.push(`${method} ${hostname}${pathname}`);
    const onward = request({ host: LOOPBACK, port, method, headers, path: pathname + search }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (incoming, socket) => {
    if (!admits(incoming)) return void socket.on("error", () => socket.destroy()).end("HTTP/1.1 407 Login\r\n\r\n");
    const [host, port] = incoming.url.split(":");
    seen.push(`CONNECT ${host}`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const onward = relay(socket, Number(port));
    onward.on("connect", () => tunnels.add(onward.localPort));
  });
  return { host: `${LOOPBACK}:${await listen(server)}`, seen, tunnels, server };
}

/** A certificate for `NAMES`, and TLS in front of plain servers. */
export function createTls() {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-tls-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const names = `subjectAltName=${NAMES.map((name) => `DNS:${name}`).join()}`;
  const flags = "req -x509 -nodes -newkey rsa:2048 -subj /CN=bobbin.test".split(" ");
  execFileSync("openssl", [...flags, "-addext", names, "-keyout", keyFile, "-out", certFile], { stdio: "pipe" });
  const identity = { key: readFileSync(keyFile), cert: readFileSync(certFile) };
  return {
    certFile,
    /** Gives its port. `callers` gets the port that each connection comes from. */
    front: (targetPort, callers) =>
      listen(
        createTlsServer(identity, (socket) => {
          callers.push(socket.remotePort);
          relay(socket, targetPort());
        }),
      ),
  };
}
