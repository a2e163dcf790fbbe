import { ButtonStyle } from "discord.js";
import type { Card } from "../../domain/card.ts";
import { splitMessage } from "../markdown/split.ts";
import { buttons, customId, type Part, type Row } from "./message.ts";

/** Discord takes five, but a phone wraps them. */
const BUTTONS_IN_A_ROW = 4;
const STYLES = { primary: ButtonStyle.Primary, success: ButtonStyle.Success, danger: ButtonStyle.Danger } as const;

export function rowsOf(all: Card["buttons"]): Row[] {
  const rows: Row[] = [];
  for (let start = 0; start < all.length; start += BUTTONS_IN_A_ROW) {
    const row = all.slice(start, start + BUTTONS_IN_A_ROW);
    rows.push(
      buttons(
        ...row.map(({ label, action, style }): Parameters<typeof buttons>[0] => [
          label,
          customId(...action),
          style && STYLES[style],
        ]),
      ),
    );
  }
  return rows;
}

export function cardPart({ key, text, file, pictures = [], buttons: all, inPlace, isNeeded, ping }: Card): Part {
  const files = [
    ...pictures.map(({ name, base64 }) => ({ name, data: Buffer.from(base64, "base64") })),
    ...(file ? [{ name: file.name, data: Buffer.from(file.text) }] : []),
  ];
  const messages = splitMessage(text).map((content, index, pages) => ({
    content,
    ping: ping && { users: [ping.userId, ...(ping.others ?? [])] },
    ...(index === pages.length - 1 && { components: rowsOf(all), files }),
  }));
  return {
    key: `card/${key}`,
    messages: text ? messages : [],
    onlyIfShown: inPlace && !isNeeded,
    atFoot: !inPlace,
    renewal: ping?.id,
  };
}
