import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { git } from "./repository.ts";

/** Serves a bare repository for fetching, by git's dumb protocol, to `user:password` alone. Gives the URL with it. */
export async function serveRepository(remote, login, ready) {
  git(remote, "update-server-info");
  const server = createServer(async ({ url, headers }, response) => {
    await ready;
    if (headers.authorization !== `Basic ${btoa(login)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    await readFile(join(remote, new URL(url, "http://127.0.0.1").pathname.replace("/repo.git", ""))).then(
      (data) => response.end(data),
      () => response.writeHead(404).end(),
    );
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `http://${login}@127.0.0.1:${server.address().port}/repo.git`;
}
