import { unwatchFile, watchFile } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { SECOND } from "../../../base/clock.ts";
import { idFrom } from "../../../base/ids.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import type { Logger } from "../../../base/log.ts";
import { makeFolders, removeTree, replaceFile, unlessMissing, withFile } from "../../../workspace/files/files.ts";
import { homeIn } from "./agent-home.ts";
import { pathInHome, type StatePaths } from "./state-paths.ts";

const LARGEST_LOGIN = 2 ** 20;
/** What a refresh changes. A login may also name addresses and programs, which an agent must not hand to the operator. */
const TOKEN_FIELD = /^(.*token|access|refresh|last_?refresh|expir.*)$/i;

const jsonObject = z.record(z.string(), z.unknown());
/** Both files' digests when they were last in step. */
const lastSync = z.object({ shared: z.string().optional(), own: z.string().optional() });
const syncs = new KeyedMutex();

interface Version {
  data: Buffer;
  digest: string;
  changedAt: number;
}

/** Keeps a confined session's login in step with the operator's, whichever side refreshes it. */
export class SharedLogin {
  readonly #log: Logger;
  readonly #files: { shared: string; own: string; record: string }[];
  readonly #onChange = (): void => void this.sync();

  constructor(log: Logger, paths: StatePaths, agentFolder: string) {
    this.#log = log;
    this.#files = paths.logins.map((shared) => ({
      shared,
      own: pathInHome(paths, homeIn(agentFolder), shared),
      record: join(agentFolder, `login-${idFrom(shared)}.json`),
    }));
  }

  /** A provider may take a refresh token only once, so the others need the new one soon. */
  watch(): void {
    for (const file of this.#watched()) watchFile(file, { interval: SECOND, persistent: false }, this.#onChange);
  }

  async close(): Promise<void> {
    for (const file of this.#watched()) unwatchFile(file, this.#onChange);
    await this.sync();
  }

  /** It never fails: an agent that has spoilt its copy says itself that it needs a login. */
  async sync(): Promise<void> {
    for (const { shared, own, record } of this.#files) {
      await syncs
        .run(shared, () => syncFile(shared, own, record))
        .catch((error: unknown) => this.#log.warn({ err: error, file: shared }, "A login could not be shared."));
    }
  }

  #watched(): string[] {
    return this.#files.flatMap(({ shared, own }) => [shared, own]);
  }
}

async function syncFile(sharedPath: string, ownPath: string, recordPath: string): Promise<void> {
  const last = lastSync.parse(JSON.parse((await unlessMissing(readFile(recordPath, "utf8"))) ?? "{}"));
  const realPath = await unlessMissing(realpath(sharedPath));
  const shared = realPath ? await readVersion(realPath) : undefined;
  const own = await readVersion(ownPath);
  const sharedChanged = shared?.digest !== last.shared;
  const ownChanged = own?.digest !== last.own;
  if (!sharedChanged && !ownChanged) return;

  const next = { shared: shared?.digest, own: own?.digest };
  if (!realPath || !shared) {
    if (sharedChanged && own) await removeTree(ownPath);
    if (sharedChanged) next.own = undefined;
  } else if (own && last.shared && ownChanged && (!sharedChanged || own.changedAt > shared.changedAt)) {
    const [before, offered] = [objectIn(shared), objectIn(own)];
    if (!before || !offered) return;
    const after = withTokensOf(before, offered);
    if (JSON.stringify(after) !== JSON.stringify(before)) {
      const data = Buffer.from(JSON.stringify(after, null, 2));
      await replaceFile(realPath, data, (await stat(realPath)).mode & 0o777);
      next.shared = digestOf(data);
    }
  } else {
    await makeFolders(dirname(ownPath));
    await replaceFile(ownPath, shared.data, 0o600);
    next.own = shared.digest;
  }
  await replaceFile(recordPath, JSON.stringify(next));
}

function digestOf(data: Buffer): string {
  return idFrom(data.toString("base64"));
}

function readVersion(path: string): Promise<Version | undefined> {
  return unlessMissing(
    withFile(path, async (file) => {
      const { size, mtimeMs } = await file.stat();
      if (size > LARGEST_LOGIN) throw new Error(`${path} is too large to be a login.`);
      const data = await file.readFile();
      return { data, digest: digestOf(data), changedAt: mtimeMs };
    }),
  );
}

/** Undefined for a file that is half written, or no JSON. */
function objectIn({ data }: Version): Record<string, unknown> | undefined {
  try {
    return jsonObject.parse(JSON.parse(data.toString().trim()));
  } catch {
    return undefined;
  }
}

/** The operator's login, with new values for the token fields that it already has. */
function withTokensOf(login: Record<string, unknown>, offered: Record<string, unknown>): Record<string, unknown> {
  const fields = Object.entries(login).map(([name, value]) => {
    const other = offered[name];
    const [section, otherSection] = [jsonObject.safeParse(value).data, jsonObject.safeParse(other).data];
    if (section && otherSection) return [name, withTokensOf(section, otherSection)];
    const isToken = TOKEN_FIELD.test(name) && typeof value !== "object" && typeof other === typeof value;
    return [name, isToken && other ? other : value];
  });
  return Object.fromEntries(fields);
}
