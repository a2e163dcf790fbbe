import { join } from "node:path";
import { z } from "zod";
import { Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import type { Settings } from "../../../config/settings.ts";
import { resolveLinks } from "../../files/paths.ts";
import { reservationOf } from "../branch-names.ts";
import { Git } from "../git.ts";
import { keepText, type Layout } from "./layout.ts";
import { copyLfsObjects, moveObjects } from "./objects.ts";
import { type BranchPlaces, RefVisibility } from "./ref-visibility.ts";
import {
  askForRefs,
  BRANCHES,
  branchIn,
  changeRefs,
  hasReftable,
  listRefs,
  OBJECT_ID,
  type RealRefs,
  type Refs,
  readRefs,
} from "./refs.ts";
import { type Content, contentOf, replaceLocked, textOf, versionOf } from "./untrusted-files.ts";
import { VisibleObjects } from "./visible-objects.ts";

/** They hold data, and name no program. A rebase's list of steps does, so it stays in the copy. */
const CARRIED_FILES = ["HEAD", "index", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
const HEAD_FILES = CARRIED_FILES.filter((name) => name.endsWith("HEAD"));

/** How both sides stood after the last exchange, which tells who has changed what since. */
export const stateSchema = z.object({
  ownDir: z.string(),
  commonDir: z.string(),
  checkout: z.string().optional(),
  /** The session's own branch, and those that it made. Only these can it move. */
  branch: z.string().optional(),
  created: z.array(z.string()).default([]),
  refs: z.record(z.string(), z.string()).default({}),
  files: z.record(z.string(), z.object({ real: z.string(), copy: z.string() })).default({}),
});
type State = z.output<typeof stateSchema>;

interface CarriedFile {
  name: string;
  version: string;
  /** Only if it has changed. */
  content?: Content;
}

/** One round of syncing a private git folder with the real one. */
export class Exchange {
  readonly #settings: Settings;
  readonly #layout: Layout;
  readonly #state: State;
  readonly #notices: string[] = [];
  readonly #shared: VisibleObjects;
  readonly #own: VisibleObjects;
  /** The real refs that the copy is not shown. */
  readonly #hidden = new Set<string>();
  #opened?: Promise<Git>;

  private constructor(settings: Settings, layout: Layout, state: State) {
    this.#settings = settings;
    this.#layout = layout;
    this.#state = state;
    this.#shared = new VisibleObjects(layout.shared, layout.commonDir, () => this.#git());
    this.#own = new VisibleObjects(layout.view, layout.commonDir, () => this.#git());
  }

  /** Returns what a person should hear about changes that were not taken. */
  static async run(settings: Settings, layout: Layout, placesOf: BranchPlaces): Promise<string[]> {
    const stored = await textOf(layout.stateFile);
    const { ownDir, commonDir, checkout } = layout;
    const state = stateSchema.parse({ ...JSON.parse(stored || "{}"), ownDir, commonDir, checkout });
    const notices = await new Exchange(settings, layout, state).#run(placesOf);
    if (JSON.stringify(state) !== stored) await keepText(layout.stateFile, JSON.stringify(state));
    return notices;
  }

  async #run(placesOf: BranchPlaces): Promise<string[]> {
    const { copy, view, ownDir, commonDir, branch } = this.#layout;
    const state = this.#state;
    // There the file `HEAD` is only a placeholder.
    const isReftable = hasReftable(commonDir);
    const carried = CARRIED_FILES.filter((name) => !isReftable || name !== "HEAD");
    // These are read before the objects move, so that every object which they name has arrived.
    const [files, mine, real] = await Promise.all([
      Promise.all(carried.map((name) => this.#read(name))),
      readRefs(copy),
      isReftable ? this.#askForReal() : this.#readReal(),
    ]);
    const { head } = real;
    await moveObjects(join(copy, "objects"), [join(commonDir, "objects"), join(view, "objects")], () => this.#git());
    await copyLfsObjects(copy, commonDir);

    const switched = isReftable || versionOf(join(ownDir, "HEAD")) !== state.files.HEAD?.real;
    const current = branchIn(head) ?? "";
    const movedOutside = switched || real.all.get(current) !== state.refs[current];
    state.branch = branch ? BRANCHES + branch : state.branch;
    const visibility = await RefVisibility.of(this.#layout, [...real.all.keys()], placesOf);
    await this.#publishBranches(mine, real.all, visibility);
    if (switched && !branch) state.branch = branchIn(head);
    for (const name of real.all.keys()) if (!visibility.shows(name) && !this.#isOwn(name)) this.#hidden.add(name);
    const shown = new Map([...real.all].filter(([name]) => !this.#hidden.has(name)));
    const headTip = shown.get(current) ?? idsIn(head)[0];
    await this.#orReport(() => this.#showObjects(mine, shown, visibility, headTip));
    await this.#showRefs(mine, shown);
    if (isReftable) await keepText(join(copy, "HEAD"), head ?? "");
    await Promise.all(files.map((file) => this.#carry(file, movedOutside, headTip)));
    return this.#notices;
  }

  async #readReal(): Promise<RealRefs> {
    const { ownDir, commonDir } = this.#layout;
    const [{ all }, head] = await Promise.all([readRefs(commonDir), textOf(join(ownDir, "HEAD"))]);
    return { all, head };
  }

  async #askForReal(): Promise<RealRefs> {
    const asking = async (): Promise<RealRefs> =>
      askForRefs((await this.#git()).withVariables({ GIT_DIR: this.#layout.ownDir }));
    return (await this.#orReport(asking)) ?? { all: new Map() };
  }

  #git(): Promise<Git> {
    const { commonDir } = this.#layout;
    this.#opened ??= Git.open(this.#settings, commonDir, { GIT_DIR: commonDir });
    return this.#opened;
  }

  async #publishBranches(mine: Refs, real: Map<string, string>, visibility: RefVisibility): Promise<void> {
    const state = this.#state;
    // With no list of refs, the copy was wiped: nobody deleted a branch.
    for (const name of mine.packedVersion ? state.created : []) {
      const tip = real.get(name);
      if (mine.all.has(name) || !tip || tip !== state.refs[name]) continue;
      if (await this.#updateRef(name, ["-d", name, tip])) real.delete(name);
    }
    state.created = state.created.filter((name) => real.has(name));
    for (const [name, tip] of mine.all) {
      const base = state.refs[name];
      if (!name.startsWith(BRANCHES) || tip === base || tip === real.get(name)) continue;
      const short = name.slice(BRANCHES.length);
      const isNew = !real.has(name) && !real.has(reservationOf(short));
      const mayMove = this.#isOwn(name) || isNew;
      if (mayMove && name !== state.branch) await visibility.mark(name);
      const { code } = await (await this.#git()).attempt([
        "rev-list",
        "--quiet",
        "--objects",
        tip,
        "--not",
        "--branches",
      ]);
      if (code !== 0) {
        this.#notices.push(`The session's commit on ${quote(short)} is damaged, so the branch stays where it was.`);
      } else if (mayMove && (await this.#updateRef(name, ["-m", "bobbin: from the sandbox", name, tip, base ?? ""]))) {
        real.set(name, tip);
        if (!this.#isOwn(name)) state.created.push(name);
      } else {
        const kept = `refs/bobbin-kept/${tip.slice(0, 12)}`;
        await this.#updateRef(kept, [kept, tip]);
        const cause = mayMove ? "it was changed or locked meanwhile" : "it is not the session's own";
        this.#notices.push(
          `The branch ${quote(short)} was not moved, as ${cause}. The commit is kept as ${quote(kept)}.`,
        );
      }
    }
  }

  #isOwn(name: string): boolean {
    return name === this.#state.branch || this.#state.created.includes(name);
  }

  async #updateRef(name: string, args: string[]): Promise<boolean> {
    // In a repository that an agent made, a link could lead git to write elsewhere.
    for (const file of [name, `logs/${name}`, "logs/HEAD", "packed-refs"].map((part) =>
      join(this.#layout.commonDir, part),
    )) {
      if ((await resolveLinks(file)) !== file) return false;
    }
    return (await (await this.#git()).attempt(["update-ref", "--no-deref", ...args])).code === 0;
  }

  async #showObjects(
    mine: Refs,
    shown: Map<string, string>,
    visibility: RefVisibility,
    headTip?: string,
  ): Promise<void> {
    const { ownDir } = this.#layout;
    const { isNew } = this.#own;
    const tipsOf = (arePublic: boolean): string[] =>
      [...shown].flatMap(([name, tip]) => (visibility.isPublic(name) === arePublic ? tip : []));
    const heads = await Promise.all(HEAD_FILES.map((name) => textOf(join(ownDir, name))));
    // A copy that is older than its store may have a stash or tags of its own.
    const older = isNew ? [...mine.all].flatMap(([name, tip]) => (name in this.#state.refs ? [] : tip)) : [];
    await this.#shared.showDownloads();
    await this.#shared.show(tipsOf(true));
    await this.#own.show([...tipsOf(false), ...[...heads, headTip].flatMap(idsIn), ...older], this.#shared);
    if (isNew && this.#state.files.index) await this.#own.showIndex(ownDir, headTip);
  }

  /** Damaged history must not stop the commands that could mend it, or that need no git. */
  async #orReport<T>(showing: () => Promise<T>): Promise<T | undefined> {
    try {
      return await showing();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#notices.push(`Git in the sandbox lacks part of the history. ${error.message}`);
      return undefined;
    }
  }

  /** The copy gets the real refs. Its own tags, stash and fetched refs stay, until the real one of that name moves. */
  async #showRefs(mine: Refs, real: Map<string, string>): Promise<void> {
    const { copy, othersFile } = this.#layout;
    const state = this.#state;
    const isPrivate = (name: string): boolean => !name.startsWith(BRANCHES) && real.get(name) === state.refs[name];
    const shown = new Map([...real, ...[...mine.all].filter(([name]) => isPrivate(name))]);
    const others = [...real].filter(([name]) => name.startsWith(BRANCHES) && !this.#isOwn(name));
    await keepText(othersFile, listRefs(others));
    const base = new Map(real);
    // Git is at work on these, and has not seen the real tip.
    for (const name of await changeRefs(copy, mine, shown)) {
      const seen = state.refs[name];
      if (seen) base.set(name, seen);
      else base.delete(name);
    }
    state.refs = Object.fromEntries(base);
  }

  async #read(name: string): Promise<CarriedFile> {
    const file = join(this.#layout.copy, name);
    const version = versionOf(file);
    const content = version === this.#state.files[name]?.copy ? undefined : await contentOf(file);
    return { name, version, content };
  }

  /** Even `git status` rewrites the index, so where both sides changed a file, the real one wins only after a commit. */
  async #carry({ name, version, content }: CarriedFile, movedOutside: boolean, headTip?: string): Promise<void> {
    const [realFile, copyFile] = [join(this.#layout.ownDir, name), join(this.#layout.copy, name)];
    const last = this.#state.files[name];
    const real = versionOf(realFile);
    if (real === last?.real && version === last.copy) return;
    const leadsToHidden = name === "HEAD" && this.#hidden.has(branchIn(content?.data.toString()) ?? "");
    const mayGoOut = isUsable(name, content) && !leadsToHidden && (real === last?.real || !movedOutside);
    const goesOut = last && version !== last.copy && mayGoOut;
    if (goesOut) {
      const written = await replaceLocked(realFile, content, real);
      if (written !== undefined) this.#state.files[name] = { real: written, copy: version };
    } else {
      if (name === "index" && real) await this.#orReport(() => this.#own.showIndex(this.#layout.ownDir, headTip));
      const written = real || version ? await replaceLocked(copyFile, await contentOf(realFile), version) : "";
      if (written !== undefined) this.#state.files[name] = { real, copy: written };
    }
  }
}

const idsIn = (text: string | undefined): string[] => text?.split("\n").filter((line) => OBJECT_ID.test(line)) ?? [];

function isUsable(name: string, content: Content | undefined): boolean {
  if (name === "index") return content?.data.subarray(0, 4).toString() === "DIRC";
  if (name !== "HEAD") return true;
  const head = content?.data.toString() ?? "";
  return branchIn(head) !== undefined || OBJECT_ID.test(head.trim());
}
