import type { Client } from "./client.ts";
import { button, type Child, element, span } from "./dom.ts";
import { time } from "./time.ts";

type Rule = [pattern: RegExp, render: (groups: string[], client: Client) => Child];

function wrapIn(tag: "strong" | "em" | "u" | "s"): Rule[1] {
  return ([text = ""], client) => element(tag, {}, ...inline(text, client));
}

function link(href: string, ...children: Child[]): Child {
  return element("a", { href, title: href, target: "_blank", rel: "noreferrer" }, ...children);
}

function userMention([id]: string[], { people, bot }: Client): Child {
  return span("mention", `@${[...people, bot].find((user) => user.id === id)?.name ?? "unknown"}`);
}

function channelMention([id = ""]: string[], client: Client): Child {
  return button("mention", () => client.open(id), `#${client.channels.get(id)?.name ?? "unknown"}`);
}

/** Tried in this order at each position. Only http and https become links. */
const RULES: Rule[] = [
  [/\\([^\p{L}\p{N}\s])/uy, ([character]) => character],
  [/`` ?(.+?) ?``(?!`)/sy, ([text]) => element("code", {}, text)],
  [/`([^`]+)`/y, ([text]) => element("code", {}, text)],
  [/<@!?(\d+)>/y, userMention],
  [/<@&\d+>/y, () => span("mention", "@role")],
  [/<#(\d+)>/y, channelMention],
  [/<\/([\w -]+):\d+>/y, ([line]) => span("mention", `/${line}`)],
  [/<t:(-?\d{1,12})(?::([tTdDfFR]))?>/y, ([seconds, style = "f"]) => time(new Date(Number(seconds) * 1000), style)],
  [/\[([^[\]\n]+)\]\(<?(https?:\/\/[^\s<>)]+)>?\)/y, ([text = "", url = ""], all) => link(url, ...inline(text, all))],
  [/<(https?:\/\/[^\s>]+)>/y, ([url = ""]) => link(url, url)],
  [/(https?:\/\/[^\s<]*[^\s<.,:;"')\]])/y, ([url = ""]) => link(url, url)],
  [/\*\*((?:\\.|[^\\])+?)\*\*(?!\*)/sy, wrapIn("strong")],
  [/__((?:\\.|[^\\])+?)__(?!_)/sy, wrapIn("u")],
  [/\*(?=\S)((?:\\.|\*\*|[^\\*])+?)(?<=\S)\*(?!\*)/sy, wrapIn("em")],
  [/\b_((?:\\.|[^\\_])+?)_\b/sy, wrapIn("em")],
  [/~~(.+?)~~/sy, wrapIn("s")],
  [
    /\|\|(.+?)\|\|/sy,
    ([text = ""], all) => element("span", { className: "spoiler", tabIndex: 0 }, ...inline(text, all)),
  ],
];

/** Discord's Markdown within a line. */
export function inline(text: string, client: Client): Child[] {
  const children: Child[] = [];
  let plainFrom = 0;
  for (let at = 0; at < text.length; at++) {
    for (const [pattern, render] of RULES) {
      pattern.lastIndex = at;
      const match = pattern.exec(text);
      if (!match) continue;
      children.push(text.slice(plainFrom, at), render(match.slice(1), client));
      plainFrom = at + match[0].length;
      at = plainFrom - 1;
      break;
    }
  }
  return [...children, text.slice(plainFrom)];
}
