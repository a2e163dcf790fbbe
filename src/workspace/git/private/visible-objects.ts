import { copyFile, link, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../../../base/errors.ts";
import { KeyedMutex } from "../../../base/keyed-mutex.ts";
import { unlessMissing, unlessPresent } from "../../files/files.ts";
import type { Git } from "../git.ts";
import { keepText } from "./layout.ts";
import { entriesOf, statsOf, textOf, versionOf } from "./untrusted-files.ts";

const MOST_PACKS = 30;
/** What the repository has compressed is taken as it is. */
const PACK = ["pack-objects", "--quiet", "--non-empty", "--window=0", "--delta-base-offset"];
/** A partial clone lacks objects by design. */
const ALLOW_MISSING = "--missing=allow-any";

const turns = new KeyedMutex();

/**
 * A store of objects that the sandbox sees in place of the repository's own, which holds private threads' work too.
 * Only what is asked for by name gets in, so nothing has to be kept out.
 */
export class VisibleObjects {
  readonly #folder: string;
  readonly #packs: string;
  readonly #tipsFile: string;
  readonly #commonDir: string;
  readonly #open: () => Promise<Git>;
  #opened?: Promise<Git>;

  constructor(folder: string, commonDir: string, open: () => Promise<Git>) {
    this.#folder = folder;
    this.#packs = join(folder, "objects/pack");
    this.#tipsFile = join(folder, "tips");
    this.#commonDir = commonDir;
    this.#open = open;
  }

  get isNew(): boolean {
    return !statsOf(this.#tipsFile);
  }

  /** Copies all that `tips` lead to, less what it or `beside` holds. With no new tip, it starts no git. */
  show(tips: string[], beside?: VisibleObjects): Promise<void> {
    return turns.run(this.#folder, async () => {
      const held = new Set([...(await this.#tips()), ...(beside ? await beside.#tips() : [])]);
      const wanted = [...new Set(tips)];
      const fresh = wanted.filter((id) => !held.has(id));
      if (fresh.length === 0 && !this.isNew) return;
      if (fresh.length > 0) await this.#copyHistory(fresh, [...held]);
      await keepText(this.#tipsFile, [this.#depth(), ...wanted].join("\n"));
    });
  }

  /** Copies what is staged in `ownDir` and not in `head`, and the content of its LFS files. */
  showIndex(ownDir: string, head: string | undefined): Promise<void> {
    return turns.run(this.#folder, async () => {
      const git = (await this.#git()).withVariables({ GIT_DIR: ownDir });
      const listing = ["rev-list", "--objects", "--no-object-names", ALLOW_MISSING, "--single-worktree"];
      const staged = await git.run([...listing, "--indexed-objects", ...(head ? [`^${head}^{tree}`] : []), "--"]);
      if (staged) await this.#pack([], `${staged}\n`);
      if (!statsOf(join(this.#commonDir, "lfs/objects"))) return;
      const { stdout } = await git.attempt(["grep", "--cached", "-hIE", "^oid sha256:[0-9a-f]{64}$"]);
      for (const [id, first, second] of stdout.matchAll(/([0-9a-f]{2})([0-9a-f]{2})[0-9a-f]{60}$/gm))
        await this.#share(`lfs/objects/${first}/${second}/${id}`);
    });
  }

  /** What a partial clone has downloaded. It came from the remote, and may arrive after the commit that needs it. */
  showDownloads(): Promise<void> {
    return turns.run(this.#folder, async () => {
      for (const pack of await promisedIn(join(this.#commonDir, "objects/pack")))
        for (const ending of ["promisor", "pack", "idx"]) await this.#share(`objects/pack/${pack}.${ending}`);
    });
  }

  /** Deepening a shallow clone gives old tips more history. */
  #depth(): string {
    return `shallow:${versionOf(join(this.#commonDir, "shallow"))}`;
  }

  async #tips(): Promise<string[]> {
    const [depth, ...tips] = (await textOf(this.#tipsFile))?.split("\n") ?? [];
    return depth === this.#depth() ? tips : [];
  }

  async #copyHistory(fresh: string[], held: string[]): Promise<void> {
    // A ref may be broken, and an old tip may have been pruned.
    const asked = [...fresh, ...held].map((id) => `${id}\n`).join("");
    const known = await (await this.#git()).run(["cat-file", "--batch-check=%(objectname)"], asked);
    const found = new Set(known.split("\n"));
    const revisions = [...fresh, ...held].flatMap((id, index) =>
      found.has(id) ? `${index < fresh.length ? "" : "^"}${id}\n` : [],
    );
    const isPartial = (await promisedIn(join(this.#commonDir, "objects/pack"))).length > 0;
    await this.#pack(
      ["--revs", ALLOW_MISSING, ...(isPartial ? ["--exclude-promisor-objects"] : [])],
      revisions.join(""),
    );
  }

  async #pack(options: string[], input: string): Promise<void> {
    await (await this.#git()).run([...PACK, ...options, join(this.#packs, "pack")], input);
    await this.#joinSmallPacks();
  }

  async #joinSmallPacks(): Promise<void> {
    const promised = await promisedIn(this.#packs);
    const packs = (await packsIn(this.#packs, "idx")).filter((name) => !promised.includes(name));
    if (packs.length <= MOST_PACKS) return;
    const sizeOf = (name: string): number => statsOf(join(this.#packs, `${name}.pack`))?.size ?? 0;
    const small = packs.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(1);
    const input = small.map((name) => `${name}.pack\n`).join("");
    const alone = (await this.#git()).withVariables({ GIT_ALTERNATE_OBJECT_DIRECTORIES: "" });
    const { code, stdout } = await alone.attempt([...PACK, "--stdin-packs", join(this.#packs, "pack")], { input });
    // Git 2.31 cannot join packs, and many of them only cost time.
    if (code !== 0) return;
    for (const name of small.filter((each) => !stdout.includes(each.slice("pack-".length))))
      for (const ending of ["idx", "pack", "rev"]) await rm(join(this.#packs, `${name}.${ending}`), { force: true });
  }

  /** For a file that never changes. On one disk, it takes no room. */
  async #share(name: string): Promise<void> {
    const [source, target] = [join(this.#commonDir, name), join(this.#folder, name)];
    if (statsOf(target) || !statsOf(source)?.isFile()) return;
    await mkdir(dirname(target), { recursive: true });
    try {
      await unlessMissing(unlessPresent(link(source, target)));
    } catch (error) {
      if (!["EXDEV", "EPERM"].includes(String(codeOf(error)))) throw error;
      await copyFile(source, `${target}.tmp`);
      await rename(`${target}.tmp`, target);
    }
  }

  /** It reads the repository, and writes here. */
  #git(): Promise<Git> {
    this.#opened ??= this.#open().then((git) =>
      git.withVariables({
        GIT_OBJECT_DIRECTORY: join(this.#folder, "objects"),
        // In quotes, as a colon would split the path.
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.#commonDir, "objects")),
      }),
    );
    return this.#opened;
  }
}

async function packsIn(folder: string, ending: string): Promise<string[]> {
  const names = (await entriesOf(folder)).map(({ name }) => name.split("."));
  return names.flatMap(([name = "", its]) => (name.startsWith("pack-") && its === ending ? name : []));
}

const promisedIn = (folder: string): Promise<string[]> => packsIn(folder, "promisor");
