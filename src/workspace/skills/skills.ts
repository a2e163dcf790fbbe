import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { oneLine, quote } from "../../base/text.ts";
import { resolveFolder } from "../../config/settings.ts";
import { COMMAND_NAME } from "../../domain/invocation.ts";
import { unlessMissing } from "../files/files.ts";
import { confine, type FileScope, withPathErrors } from "../files/paths.ts";
import { readTextStart } from "../files/text-start.ts";
import { splitFrontMatter } from "./front-matter.ts";

const IN_WORKSPACE = [".agents/skills", ".claude/skills"];
const MOST_IN_FOLDER = 100;
const DESCRIPTION_CHARS = 1024;
const FILE_CHARS = 50_000;

export interface Skill {
  /** In lower case. */
  name: string;
  description: string;
  /** Of its SKILL.md, as the `read` tool takes it. */
  path: string;
  body: string;
  /** Only a person's `/name` runs it. */
  isManual: boolean;
}

export interface SkippedSkill {
  path: string;
  reason: string;
}

export interface FoundSkills {
  skills: Skill[];
  skipped: SkippedSkill[];
}

/** In a stable order. Of two with one name, the first counts: the workspace's come before those of `skills.dirs`. */
export async function findSkills(scope: FileScope): Promise<FoundSkills> {
  const { settings } = scope;
  const byName = new Map<string, Skill>();
  const skipped: SkippedSkill[] = [];

  async function unlessBroken<T>(path: string, reading: Promise<T>): Promise<T | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return void skipped.push({ path, reason: error.message });
    }
  }

  for (const folder of [...IN_WORKSPACE, ...settings.config.skills.dirs.map((dir) => resolveFolder(settings, dir))]) {
    const names = (await unlessBroken(folder, subfoldersOf(scope, folder))) ?? [];
    if (names.length > MOST_IN_FOLDER) {
      skipped.push({ path: folder, reason: `Only its first ${MOST_IN_FOLDER} folders are read.` });
    }
    for (const name of names.slice(0, MOST_IN_FOLDER)) {
      const path = join(folder, name, "SKILL.md");
      const skill = await unlessBroken(path, readSkill(scope, path));
      const first = skill && byName.get(skill.name);
      if (skill && !first) byName.set(skill.name, skill);
      // One folder is often a link to the other, or a copy of it.
      else if (first && first.body !== skill.body)
        skipped.push({ path, reason: `${quote(first.path)} has that name.` });
    }
  }
  return { skills: [...byName.values()], skipped };
}

async function subfoldersOf(scope: FileScope, folder: string): Promise<string[]> {
  const { path } = await confine(scope, folder, "read");
  const listing = readdir(path, { withFileTypes: true });
  const entries = await withPathErrors(folder, () =>
    IN_WORKSPACE.includes(folder) ? unlessMissing(listing) : listing,
  );
  return (entries ?? []).flatMap((entry) => (entry.isFile() || entry.name.startsWith(".") ? [] : entry.name)).sort();
}

async function readSkill(scope: FileScope, path: string): Promise<Skill> {
  const text = await readTextStart(scope, path, FILE_CHARS);
  if (text === undefined) throw new Refusal("It does not exist. Letter case counts.");
  const { fields, body } = await splitFrontMatter(text);
  const name = (fields.get("name") || basename(dirname(path))).toLowerCase().replace(/\s+/g, "-");
  if (!COMMAND_NAME.test(name)) throw new Refusal("Its `name` must be up to 64 letters, digits and hyphens.");
  const description = fields.get("description");
  if (!description) throw new Refusal("Its front matter needs a `description`.");
  const isManual = /^(true|yes)$/i.test(fields.get("disable-model-invocation") ?? "");
  return { name, description: oneLine(description, DESCRIPTION_CHARS), path, body, isManual };
}
