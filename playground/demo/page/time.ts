import { element } from "./dom.ts";

const FORMATS: Record<string, Intl.DateTimeFormatOptions> = {
  t: { timeStyle: "short" },
  T: { timeStyle: "medium" },
  d: { dateStyle: "short" },
  D: { dateStyle: "long" },
  f: { dateStyle: "long", timeStyle: "short" },
  F: { dateStyle: "full", timeStyle: "short" },
};
const SECONDS_IN = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function fromNow(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, size] = SECONDS_IN.find(([, size]) => Math.abs(seconds) >= size) ?? (["second", 1] as const);
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit);
}

/** `style` is one of the letters of Discord's timestamps. */
export function time(date: Date, style: string): HTMLTimeElement {
  const className = style === "R" ? "relative" : "";
  const text = style === "R" ? fromNow(date) : date.toLocaleString(undefined, FORMATS[style]);
  return element("time", { className, dateTime: date.toISOString(), title: date.toLocaleString() }, text);
}

export function refreshRelativeTimes(): void {
  for (const node of document.querySelectorAll<HTMLTimeElement>("time.relative")) {
    const text = fromNow(new Date(node.dateTime));
    if (node.textContent !== text) node.textContent = text;
  }
}
