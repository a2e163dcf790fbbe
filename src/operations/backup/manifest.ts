import { z } from "zod";

/** The parts of a backup, which is a gzipped tar file. */
export const MANIFEST = "bobbin-backup.json";
export const WORKSPACES = "workspaces";
export const PACKS = "packs";

const objectId = z.string().regex(/^[\da-f]{40,64}$/);

const savedWorktree = z.object({
  worktree: z.looseObject({ path: z.string(), repository: z.string(), branch: z.string(), base: objectId }),
  head: objectId,
  /** Its files, committed or not. */
  tree: objectId,
});

const savedRepository = z.object({
  path: z.string(),
  /** The remote of a clone that Bobbin made. */
  origin: z.string().optional(),
  /** Its folder in `PACKS`. */
  pack: z.int(),
  /** Those that keep snapshots for `/undo`, and discarded work. */
  refs: z.record(z.string(), objectId),
  worktrees: z.array(savedWorktree),
  /** The files that held a secret. For each tree or commit with one, the pack has a copy without it. */
  scrubbed: z
    .object({ files: z.array(z.string()), copies: z.record(objectId, objectId), taskIds: z.array(z.string()) })
    .optional(),
});

/** Read first, since a newer Bobbin may lay the rest out differently. */
export const formatSchema = z.object({ format: z.int() });

export const manifestSchema = formatSchema.extend({
  takenAt: z.number(),
  dataDir: z.string(),
  /** False with PostgreSQL. */
  hasDatabase: z.boolean(),
  repositories: z.array(savedRepository),
});

export type Manifest = z.output<typeof manifestSchema>;
export type SavedRepository = z.output<typeof savedRepository>;
export type SavedWorktree = z.output<typeof savedWorktree>;
