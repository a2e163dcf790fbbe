import { type APISelectMenuOption, ComponentType } from "discord.js";
import { count, fileSize, quote, tail } from "../../src/base/text.ts";
import { codeBlock } from "../../src/discord/markdown/escape.ts";
import { buttons, customId, quiet, type Row } from "../../src/discord/view/message.ts";
import type { DiffPage, ListedFile } from "../../src/tasks/contract.ts";
import { partsOf, visible } from "./patch-text.ts";

const PATH_CHARS = 80;
const FOLDED_ROWS = 12;
const MENU_OPTIONS = 25;

/** `file` counts from 0 in the page's list. A `part` of -1 is the last. */
export interface Position {
  file: number;
  part: number;
}

export const START: Position = { file: 0, part: 0 };

/** One entry of the menu: a file, or some of those that get one line each. */
interface Section {
  start: number;
  files: ListedFile[];
}

const textOf = ({ file, part }: Position): string => `${file}.${part}`;

export function parsePosition(text = ""): Position {
  const [file, part] = text.split(".").map(Number);
  return { file: file || 0, part: part || 0 };
}

/** A long path loses its start, since the file's name says most. */
export function endOf(path: string): string {
  const shown = visible(path);
  return shown.length > PATH_CHARS ? `…${tail(shown, PATH_CHARS - 1)}` : shown;
}

function factsOf({ added, removed, binaryBytes, note }: ListedFile): string {
  const binary = binaryBytes ? `binary, ${fileSize(binaryBytes)}` : "binary";
  return [binaryBytes === undefined ? `+${added} −${removed}` : binary, note].filter(Boolean).join(" · ");
}

const rowOf = (file: ListedFile): string => `${quote(endOf(file.path))} ${factsOf(file)}`;

function sectionsOf(files: ListedFile[]): Section[] {
  const sections: Section[] = [];
  for (const [start, file] of files.entries()) {
    const last = sections.at(-1)?.files;
    if (last?.[0]?.isFolded && last.length < FOLDED_ROWS) last.push(file);
    else sections.push({ start, files: [file] });
  }
  return sections;
}

function optionOf({ start, files }: Section): APISelectMenuOption {
  const [file] = files;
  const value = textOf({ file: start, part: 0 });
  if (file && !file.isFolded) return { value, label: endOf(file.path).trim() || "…", description: factsOf(file) };
  return { value, label: "Lock, generated and binary files", description: count(files.length, "file") };
}

/** Where a menu cannot hold them all, its first and last entries lead to the others. */
function menuOf(sections: Section[], current: number): APISelectMenuOption[] {
  const size = sections.length > MENU_OPTIONS ? MENU_OPTIONS - 2 : MENU_OPTIONS;
  const first = current - (current % size);
  const leadTo = (label: string, section: Section | undefined): APISelectMenuOption[] =>
    section ? [{ label, value: optionOf(section).value }] : [];
  return [
    ...leadTo("Earlier files…", sections[first - size]),
    ...sections.slice(first, first + size).map((each) => ({ ...optionOf(each), default: each === sections[current] })),
    ...leadTo("Later files…", sections[first + size]),
  ];
}

/** Its buttons carry the position and the version of the files, so they need nothing that a restart loses. */
export function showDiffPage(
  sessionId: string,
  { version, files, patch }: DiffPage,
  position: Position,
): { text: string; components: Row[] } {
  const sections = sectionsOf(files);
  const current = sections.findLastIndex(({ start }) => start <= position.file);
  const { start = 0, files: shown = [] } = sections[current] ?? {};
  const parts = patch ? partsOf(patch.text) : [];
  const last = Math.max(0, parts.length - 1);
  const part = position.part < 0 ? last : Math.min(position.part, last);
  const block = parts[part];
  const where = shown.length > 1 ? `Files ${start + 1}–${start + shown.length}` : `File ${start + 1}`;
  const lines = [
    ...shown.map(rowOf),
    block && codeBlock(block, "diff"),
    !patch && quiet("Lock, generated and binary files are only in the patch."),
    patch?.isCut && part === last && quiet("The rest of this file is only in the patch."),
    quiet(`${where} of ${files.length}`, last > 0 && `part ${part + 1} of ${last + 1}`),
  ];

  const idOf = (...target: string[]): string => customId("change", sessionId, "page", version, ...target);
  const step = (label: string, file: number | undefined, to: number): [string, string][] =>
    file === undefined ? [] : [[label, idOf(textOf({ file, part: to }))]];
  const steps = [
    ...(part > 0 ? step("Previous", start, part - 1) : step("Previous", sections[current - 1]?.start, -1)),
    ...(part < last ? step("Next", start, part + 1) : step("Next", sections[current + 1]?.start, 0)),
  ];
  const options = menuOf(sections, current);
  const menu: Row = {
    type: ComponentType.ActionRow,
    components: [{ type: ComponentType.StringSelect, custom_id: idOf(), placeholder: "Go to a file", options }],
  };
  return {
    text: lines.filter(Boolean).join("\n"),
    components: [...(sections.length > 1 ? [menu] : []), ...(steps.length > 0 ? [buttons(...steps)] : [])],
  };
}
