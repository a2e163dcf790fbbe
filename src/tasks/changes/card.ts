import { count, quote, tail } from "../../base/text.ts";
import type { Change } from "../../domain/change.ts";

/** With its counts, a path of this length fits one line of a phone. */
const PATH_CHARS = 30;
const PATHS_NAMED = 3;

/** Of a long one, its end. */
export const quotePath = (path: string): string =>
  quote(path.length > PATH_CHARS ? `…${tail(path, PATH_CHARS - 1)}` : path);

export function sizeLines({ size: { files, added, removed, largest } }: Change): string[] {
  if (files === 0) return [];
  return [
    `${count(files, "file")} · +${added} −${removed}`,
    ...largest.map((file) => `-# ${quotePath(file.path)} +${file.added} −${file.removed}`),
    ...(files > largest.length ? [`-# and ${files - largest.length} more`] : []),
  ];
}

export function submoduleLines({ submodules }: Change): string[] {
  const line = (start: string, paths: string[] = []): string[] => {
    const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
    return paths.length > 0 ? [`⚠️ ${start}: ${paths.slice(0, PATHS_NAMED).map(quotePath).join(", ")}${more}`] : [];
  };
  return [
    ...line("Left out, as it is inside a submodule", submodules?.edited),
    ...line("Empty, as Bobbin could not fetch the submodule", submodules?.empty),
  ];
}
