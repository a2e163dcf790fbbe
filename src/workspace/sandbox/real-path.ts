import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { isMissing } from "../files/files.ts";

const MOST_LINKS = 40;

/**
 * Where a path leads, or undefined if Bobbin finds nothing there. Each link on the way is added to `links`.
 * Synchronous, since a command's start looks up a hundred paths, and the thread pool would triple the time.
 */
export function realPathOf(path: string, links?: Map<string, string>): string | undefined {
  let linksLeft = MOST_LINKS;
  function follow(absolute: string): string | undefined {
    let real: string | undefined = "/";
    for (const name of absolute.split("/").filter(Boolean)) {
      const next = join(real, name);
      const stats = lstatSync(next, { throwIfNoEntry: false });
      if (!stats || (stats.isSymbolicLink() && linksLeft-- === 0)) return undefined;
      const target = stats.isSymbolicLink() ? readlinkSync(next) : undefined;
      if (target) links?.set(next, target);
      real = target ? follow(resolve(dirname(next), target)) : next;
      if (!real) return undefined;
    }
    return real;
  }
  try {
    return follow(path);
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "EACCES") return undefined;
    throw error;
  }
}

/** `isWithin` for paths that are already real, where comparing the text is enough. */
export function holds(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Without those that lie inside another. */
export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => other !== path && holds(other, path)));
}

/** The folders above a path, nearest first, without the root. */
export function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "/" ? [] : [parent, ...ancestorsOf(parent)];
}
