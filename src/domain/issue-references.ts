const CODE = /```[\s\S]*?```|``.*?``|`[^`\n]*`/g;
/** Discord's quotations: `>` for a line, and `>>>` for all that follows. */
const QUOTED = /^>>> [\s\S]*|^> .*/gm;
/** A link, which is taken whole so that its fragment is no reference, or `#12` with or without a repository. */
const REFERENCE =
  /(https?:\/\/[^\s<>()]+)|(?<![\p{L}\p{N}_<&#/.-])([\w.-]+\/[\w.-]+)?#([1-9]\d{0,7})(?![\p{L}\p{N}_])/giu;
const ISSUE_PATH = /\/([\w.-]+\/[\w.-]+)\/issues\/([1-9]\d{0,8})(?!\w)/;
const ABOUT_COLOURS = /colou?r|background|border|gr[ae]y/i;
/** A closing keyword of GitHub or Gitea, where a reference to an issue follows. */
const CLOSES =
  /\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)(?=#(\d+)|(?:[\w.-]+\/[\w.-]+)?[#!]\d|GH-\d|https?:\/\/\S{1,200}\/issues\/\d)/gi;

interface Repository {
  /** The forge's host, as links have it. */
  host: string;
  /** owner/name. */
  repo: string;
}

/** The numbers of the repository's issues that a person's message names, in order. */
export function issuesNamedIn(message: string, { host, repo }: Repository): number[] {
  const words = message.replace(CODE, " ").replace(QUOTED, " ");
  const isOurs = (named = ""): boolean => named.toLowerCase() === repo.toLowerCase();
  const numbers = [...words.matchAll(REFERENCE)].flatMap(([, link, named, digits = ""]) => {
    if (!link) return (named ? isOurs(named) : !isColour(digits, words)) ? Number(digits) : [];
    const url = URL.canParse(link) ? new URL(link) : undefined;
    const [, linked, number] = ISSUE_PATH.exec(url?.pathname ?? "") ?? [];
    return url?.host.replace(/^www\./, "") === host && isOurs(linked) ? Number(number) : [];
  });
  return [...new Set(numbers)];
}

/** `#123456` is a colour, and so is a grey such as `#333` where colours are the subject. A link names such an issue. */
const isColour = (digits: string, words: string): boolean =>
  digits.length === 6 || digits.length === 8 || (/^(\d)\1\1$/.test(digits) && ABOUT_COLOURS.test(words));

/** "Fixes issue #12" still links to the issue, and does not close it. */
export const closingOnly = (text: string, issues: number[] = []): string =>
  text.replace(CLOSES, (whole, keyword: string, number?: string) =>
    issues.includes(Number(number)) ? whole : `${keyword} issue `,
  );

/** A proposed message that closes the asker's issues, each in a line that is easy to delete, and no other. */
export function withFixes(message: string, issues: number[] = []): string {
  const fixes = issues.map((number) => `Fixes #${number}`);
  const repeats = fixes.map((line) => closingOnly(line));
  const rest = closingOnly(message)
    .split("\n")
    .filter((line, index) => index === 0 || !repeats.includes(line.trim()));
  return [rest.join("\n").trimEnd(), fixes.join("\n")].filter(Boolean).join("\n\n");
}
