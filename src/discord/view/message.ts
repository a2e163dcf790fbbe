import {
  type APIActionRowComponent,
  type APIComponentInMessageActionRow,
  ButtonStyle,
  ComponentType,
} from "discord.js";
import { paginate } from "../markdown/pages.ts";

export type Row = APIActionRowComponent<APIComponentInMessageActionRow>;

export interface OutgoingFile {
  name: string;
  data: Buffer;
}

/** One Discord message. It pings nobody but those in `ping`. */
export interface Outgoing {
  content: string;
  components?: Row[];
  files?: OutgoingFile[];
  ping?: { users?: string[]; roles?: string[] };
}

/** The messages that one piece of a post should show. Writing the same `key` again edits them. */
export interface Part {
  key: string;
  messages: Outgoing[];
  /** Edit the messages if they exist, and send none. */
  onlyIfShown?: boolean;
  /** If other messages have followed them, delete them and send them anew. */
  atFoot?: boolean;
  /** An edit pings nobody. So they are deleted and sent anew, once for each value. */
  renewal?: string;
}

/** A component carries all that its click needs, so it works after a restart. */
export function customId(prefix: string, ...details: string[]): string {
  return [prefix, ...details].join(":");
}

type Style = ButtonStyle.Primary | ButtonStyle.Secondary | ButtonStyle.Success | ButtonStyle.Danger;

export function buttons(...all: [label: string, id: string, style?: Style][]): Row {
  return {
    type: ComponentType.ActionRow,
    components: all.map(([label, custom_id, style = ButtonStyle.Secondary]) => ({
      type: ComponentType.Button,
      label,
      custom_id,
      style,
    })),
  };
}

export const quiet = (...facts: (string | false | undefined)[]): string => `-# ${facts.filter(Boolean).join(" · ")}`;

export const READ_THE_FILE = quiet("Not all of it can be shown here: read the file before you answer.");

export const timestamp = (time: number, style: "R" | "f" = "R"): string => `<t:${Math.ceil(time / 1000)}:${style}>`;

/** An agent's text as messages, with the whole as a file if it is very long. */
export function pagesOf(text: string, footer?: string): Outgoing[] {
  const { pages, file } = paginate(text, footer);
  return pages.map((content) => ({ content, files: file && [{ name: file.name, data: Buffer.from(file.text) }] }));
}
