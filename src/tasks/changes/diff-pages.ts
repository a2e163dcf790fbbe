import { classifierOf, type PathKind } from "../../domain/path-kinds.ts";
import type { Task } from "../../domain/task.ts";
import { changedFiles, type FileChange, generatedMarks } from "../../workspace/git/changed-files.ts";
import { Git } from "../../workspace/git/git.ts";
import { patchOfFile } from "../../workspace/git/worktree-diff.ts";
import type { TaskHost } from "../context.ts";
import type { DiffPage, ListedFile } from "../contract.ts";
import { findProject } from "../projects/registry.ts";

const ORDER: PathKind[] = ["code", "test", "check", "docs", "generated"];

/** The task's files in the order for reading, with the patch of the one at `index`. */
export async function diffPageOf(host: TaskHost, task: Task, index: number): Promise<DiffPage> {
  const { settings } = host;
  const { worktree, from, tree } = task;
  const git = await Git.open(settings, worktree.repository);
  const changed = await changedFiles(git, from, tree);
  const paths = changed.map(({ path }) => path);
  // The base's marks, so that a change cannot fold its own code away.
  const marks = await generatedMarks(git, from, paths);
  const kindOf = await classifierOf((await findProject(host, task.project)) ?? {});
  const ranked = changed.map((file) => {
    const kind = kindOf(file.path);
    const isFolded = file.isBinary || (marks.get(file.path) ?? kind === "generated");
    return { file, isFolded, rank: isFolded ? ORDER.length : ORDER.indexOf(kind) };
  });
  ranked.sort((a, b) => a.rank - b.rank);
  const shown = ranked[index];
  return {
    version: diffVersionOf(task),
    files: settings.secrets.hideIn(ranked.map(({ file, isFolded }) => listed(file, isFolded))),
    patch: shown && !shown.isFolded ? await patchOfFile(git, [from, tree], shown.file) : undefined,
  };
}

const diffVersionOf = ({ from, tree }: Task): string => from.slice(0, 8) + tree.slice(0, 12);

function listed(file: FileChange, isFolded: boolean): ListedFile {
  const { path, added, removed, isBinary, bytes } = file;
  return { path, added, removed, isFolded, binaryBytes: isBinary ? bytes : undefined, note: noteOn(file) };
}

const MODES: Record<string, string> = { 100755: "executable", 120000: "link", 160000: "submodule" };

/** What its lines do not show. */
function noteOn({ before, after }: FileChange): string | undefined {
  if (!after) return "deleted";
  if (!before) return `new ${MODES[after.mode] ?? "file"}`;
  return before.mode === after.mode ? undefined : `mode changed to ${MODES[after.mode] ?? "plain file"}`;
}
