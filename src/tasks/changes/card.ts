import { count, fileSize, quote, tail } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import type { Change, Notable } from "../../domain/change.ts";

/** With its counts, a path of this length fits one line of a phone. */
const PATH_CHARS = 30;
const PACKAGE_CHARS = 45;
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

const NOTABLE_WORDS: Record<Notable["kind"], string> = {
  "dependencies-added": "📦 Dependencies added",
  "dependencies-removed": "📦 Dependencies removed",
  "unread-manifests": "📦 Dependencies may have changed in",
  ci: "⚙️ CI changed",
  "deleted-tests": "🗑️ Tests deleted",
  large: "💾 Large or binary",
};

/** On a full card, each kind still has its line and one name. */
export function notablePart({ size: { notable = [] } }: Change): CardPart {
  const linesNaming = (most: number): string[] =>
    notable.map(({ kind, first, count: all }) => {
      const names = first.slice(0, most).map(({ name, bytes }) => {
        const isPackage = kind === "dependencies-added" || kind === "dependencies-removed";
        const quoted = isPackage ? quote(name, PACKAGE_CHARS) : quotePath(name);
        return bytes === undefined ? quoted : `${quoted} (${fileSize(bytes)})`;
      });
      return `${NOTABLE_WORDS[kind]}: ${names.join(", ")}${all > names.length ? ` and ${all - names.length} more` : ""}`;
    });
  return { lines: linesNaming(PATHS_NAMED), brief: linesNaming(1) };
}

/** What is amiss with the files themselves. */
export function problemLines({ submodules, conflicts }: Change): string[] {
  const line = (start: string, paths: string[] = []): string[] => {
    const more = paths.length > PATHS_NAMED ? ` and ${paths.length - PATHS_NAMED} more` : "";
    return paths.length > 0 ? [`⚠️ ${start}: ${paths.slice(0, PATHS_NAMED).map(quotePath).join(", ")}${more}`] : [];
  };
  return [
    ...line("Markers for the agent to resolve", conflicts),
    ...line("Left out, as it is inside a submodule", submodules?.edited),
    ...line("Empty, as Bobbin could not fetch the submodule", submodules?.empty),
  ];
}
