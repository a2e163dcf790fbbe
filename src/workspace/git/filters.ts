import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../programs/find-program.ts";

export type Config = [key: string, value: string][];

/** The keys that name a program which git, or Git LFS, would start on a worktree's files. */
export const FILTER_KEYS = String.raw`^(filter|lfs\.extension|lfs\.customtransfer)\.`;

/** These convert no file to or from a worktree. */
const NEVER_FILTERING = new Set([
  ...["check-attr", "check-ref-format", "commit-tree", "config", "diff-tree", "fetch", "for-each-ref", "grep", "lfs"],
  ...["ls-remote", "ls-tree", "merge-base", "mktree", "pack-objects", "push", "remote", "rev-list", "rev-parse"],
  ...["symbolic-ref", "update-ref"],
]);

/** Nor do these, with only such options. */
const PLAIN_OPTIONS: Record<string, RegExp> = {
  "cat-file": /^(--batch|--batch-check=.*|-t)$/,
  "ls-files": /^(--|--cached|--directory|--exclude-standard|--ignored|--others|-z)$/,
};

/** Finding out which filters are configured takes a process, which most commands can do without. */
export function mayRunFilters([command = "", ...rest]: string[]): boolean {
  const plain = PLAIN_OPTIONS[command];
  return plain ? rest.some((word) => word.startsWith("-") && !plain.test(word)) : !NEVER_FILTERING.has(command);
}

export const isGitCrypt = (filter: string): boolean => /^git-crypt(-[\w-]+)?$/.test(filter);

export const hasLfs = (settings: Settings): boolean => findOnPath("git-lfs", settings) !== undefined;

const LFS: Config = [
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
  // A worktree's `.lfsconfig` could name any server. So this downloads nothing, and a missing object stays a pointer.
  ["lfs.url", "file:///dev/null"],
  ["lfs.skipDownloadErrors", "true"],
];

/**
 * What overrides the configured `keys`. A filter starts in the worktree, where even `python -m tidy` would run an
 * agent's file. So all are off but Git LFS and git-crypt, whose commands are Bobbin's own.
 */
export function safeFilters(settings: Settings, keys: string[]): Config {
  const unlocked = keys.flatMap((key) => /^filter\.(.*)\.clean$/.exec(key)?.[1] ?? []).filter(isGitCrypt);
  return [
    ...keys.map((key): Config[number] => [key, ""]),
    ...(hasLfs(settings) ? LFS : []),
    ...(unlocked.length > 0 && findOnPath("git-crypt", settings) ? unlocked.flatMap(gitCrypt) : []),
  ];
}

function gitCrypt(filter: string): Config {
  const keyName = filter.slice("git-crypt-".length);
  // It looks for its key in a worktree's own git folder, where there is none.
  const command = (step: string): string =>
    `GIT_DIR="$(git rev-parse --git-common-dir)" git-crypt ${step}${keyName && ` --key-name=${keyName}`}`;
  return [
    [`filter.${filter}.clean`, command("clean")],
    [`filter.${filter}.smudge`, command("smudge")],
    [`filter.${filter}.required`, "true"],
  ];
}
