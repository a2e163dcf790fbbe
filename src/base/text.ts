function splitsCharacter(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** At most `length` UTF-16 units from the start, never half a character. */
export function head(text: string, length: number): string {
  return text.slice(0, splitsCharacter(text, length) ? length - 1 : Math.max(0, length));
}

/** At most `length` UTF-16 units from the end, never half a character. */
export function tail(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(splitsCharacter(text, start) ? start + 1 : start);
}

/** The ellipsis is also how `Secrets` finds a secret that was cut. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

export function oneLine(text: string, length: number): string {
  return shorten(shorten(text.trim(), length * 4).replace(/[\s\p{Cc}]+/gu, " "), length);
}

/** Outside text as a code span, which reads the same to a person, a model and a terminal, and stays inert. */
export function quote(text: string, length = 300): string {
  return `\`${oneLine(text, length).replaceAll("`", "'") || " "}\``;
}

/** A typed name or path without the spaces and quotes that come with pasting. */
export function unquote(typed: string): string {
  return typed
    .trim()
    .replace(/^["'`“‘](.*)["'`”’]$/s, "$1")
    .trim();
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function megabytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

export function fileSize(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : megabytes(bytes);
}
