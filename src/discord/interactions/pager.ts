import type { Secrets } from "../../base/secrets.ts";
import { splitMessage } from "../markdown/split.ts";
import { buttons, customId, quiet, type Row } from "../view/message.ts";

const LISTS_KEPT = 100;
/** Leaves room for the page's number, and for the note that it has lapsed. */
const PAGE_CHARS = 1850;

export interface Page {
  text: string;
  components?: Row[];
}

interface List {
  askerId: string;
  pages: string[];
}

/** Rows in groups of `size`. No rows are one empty group. */
export function groupsOf(rows: string[], size: number): string[][] {
  const length = Math.max(1, Math.ceil(rows.length / size));
  return Array.from({ length }, (_, index) => rows.slice(index * size, (index + 1) * size));
}

/** Keeps the latest long replies as they were when asked for, so that no row moves between two pages. */
export class Pager {
  readonly #lists = new Map<string, List>();
  readonly #secrets: Secrets;

  constructor(secrets: Secrets) {
    this.#secrets = secrets;
  }

  /** Returns the first page. */
  open({ cause, member }: { cause: string; member: { id: string } }, texts: string[]): Page {
    const pages = texts.flatMap((text) => splitMessage(this.#secrets.hide(text), PAGE_CHARS));
    if (pages.length <= 1) return { text: pages.join("") };
    const [oldest = ""] = this.#lists.set(cause, { askerId: member.id, pages }).keys();
    if (this.#lists.size > LISTS_KEPT) this.#lists.delete(oldest);
    return pageOf(cause, pages, 0);
  }

  askerOf(id: string): string | undefined {
    return this.#lists.get(id)?.askerId;
  }

  /** Undefined once the list is forgotten. */
  turn(id: string, index: number): Page | undefined {
    const list = this.#lists.get(id);
    return list?.pages[index] === undefined ? undefined : pageOf(id, list.pages, index);
  }
}

function pageOf(id: string, pages: string[], index: number): Page {
  const to = (label: string, target: number): [string, string][] =>
    pages[target] === undefined ? [] : [[label, customId("page", id, String(target))]];
  return {
    text: `${pages[index]}\n${quiet(`Page ${index + 1} of ${pages.length}`)}`,
    components: [buttons(...to("Previous", index - 1), ...to("Next", index + 1))],
  };
}
