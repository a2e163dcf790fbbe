import { ButtonStyle } from "discord.js";
import type { Card } from "../../domain/card.ts";
import { splitMessage } from "../markdown/split.ts";
import { buttons, customId, type Part, type Row } from "./message.ts";

/** Discord takes five, but a phone wraps them. */
const BUTTONS_IN_A_ROW = 4;
const STYLES = { primary: ButtonStyle.Primary, success: ButtonStyle.Success, danger: ButtonStyle.Danger } as const;

export function cardPart({ key, text, buttons: all, inPlace, isNeeded }: Card): Part {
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
  const messages = splitMessage(text).map((content, index, pages) => ({
    content,
    components: index === pages.length - 1 ? rows : undefined,
  }));
  return { key: `card/${key}`, messages: text ? messages : [], onlyIfShown: inPlace && !isNeeded, atFoot: !inPlace };
}
