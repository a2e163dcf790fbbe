import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { git } from "./repository.ts";

const PACKAGES = 40;
const PACKAGE_BYTES = 250_000;

/** Keeps a core busy for that much processor time, as a compiler would. */
const WORK = `import { createHash } from "node:crypto";
export function work(seconds) {
  const block = Buffer.alloc(2 ** 20);
  while (process.cpuUsage().user < seconds * 1e6) createHash("sha256").update(block).digest();
}
`;

/** Like a package manager, it downloads only what the cache in HOME lacks. */
const INSTALL = `import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { work } from "./work.mjs";
const cache = process.env.HOME + "/.cache/packages/";
mkdirSync(cache, { recursive: true });
for (const url of readFileSync("packages.lock", "utf8").split("\\n")) {
  const name = url.split("/").at(-1);
  if (!existsSync(cache + name)) execFileSync("curl", ["-fsS", "-o", cache + name, url]);
  cpSync(cache + name, "deps/" + name);
}
work(10);
`;

const CHECK = `import { readdirSync } from "node:fs";
import { work } from "./work.mjs";
if (readdirSync("deps").length !== ${PACKAGES}) process.exit(1);
work(10);
`;

/** What a real repository's set-up needs to reach its registry. */
export const MACHINE = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(PATH|npm_config_registry|NODE_EXTRA_CA_CERTS)$/i.test(name)),
);

export interface WarmProject {
  /** For `projects.<name>`, which also needs `channels`. */
  entry: { source: string; setup: string; check: string; network: string[] };
  /** How many bytes the registry has sent so far. */
  downloaded(): number;
  close(): void;
}

/**
 * A project in `folder` whose `setup` and `check` each take about ten seconds, with a remote and a registry on
 * loopback. `BENCH_SOURCE`, `BENCH_SETUP` and `BENCH_CHECK` put a clone of a real repository in its place.
 */
export async function warmProject(folder: string): Promise<WarmProject> {
  let downloaded = 0;
  const registry = createServer((_, response) => {
    downloaded += PACKAGE_BYTES;
    response.end(randomBytes(PACKAGE_BYTES));
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(registry.address() as AddressInfo).port}`;

  const { BENCH_SOURCE, BENCH_SETUP = "node install.mjs", BENCH_CHECK = "node check.mjs" } = process.env;
  const [source, remote] = [join(folder, "shop"), join(folder, "shop.git")];
  git(".", "clone", "--quiet", "--bare", BENCH_SOURCE ?? makeSources(join(folder, "sources"), address), remote);
  git(folder, "clone", "--quiet", remote, source);
  return {
    entry: { source, setup: BENCH_SETUP, check: BENCH_CHECK, network: ["registries", address] },
    downloaded: () => downloaded,
    close: () => void registry.close(),
  };
}

function makeSources(folder: string, registry: string): string {
  const lock = Array.from({ length: PACKAGES }, (_, number) => `http://${registry}/package-${number}`).join("\n");
  const files = { "work.mjs": WORK, "install.mjs": INSTALL, "check.mjs": CHECK, "packages.lock": lock };
  mkdirSync(folder);
  for (const [name, text] of Object.entries({ ...files, ".gitignore": "deps\n" }))
    writeFileSync(join(folder, name), text);
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message=Start");
  return folder;
}
