/** What people wrote in one thread, and what the thread shows now. */
export interface ThreadRecord {
  name: string;
  /** The messages `m1` to `m<sent>` were written, in that order. */
  sent: number;
  /** The children that must be reported on. */
  children: string[];
  /** The bot's messages, oldest first. */
  posts: { content: string; components?: unknown[] }[];
}

/** Each list names its cases. */
export interface Tally {
  answered: string[];
  /** Its turn was given up after three interruptions, and the thread was told. */
  told: string[];
  lost: string[];
  repeated: string[];
  outOfOrder: string[];
  /** Drafts that never became an answer, and progress messages that still offer Stop. */
  unfinished: string[];
}

const GIVEN_UP = /stopped three times/;

export function tally(threads: ThreadRecord[], commandsRun: string[]): Tally {
  const all: Tally = { answered: [], told: [], lost: [], repeated: [], outOfOrder: [], unfinished: [] };
  for (const thread of threads) {
    const note = (list: keyof Tally, what: string): void => void all[list].push(`${thread.name} ${what}`);
    tallyMessages(thread, note);
    tallyRuns(thread, note);
    for (const { content, components } of thread.posts) {
      if (components?.length || (content.startsWith("Re:") && !isAnswer(content))) note("unfinished", content);
    }
  }
  all.repeated.push(...commandsRun.filter((id, index) => commandsRun.indexOf(id) < index).map((id) => `command ${id}`));
  return all;
}

type Note = (list: keyof Tally, what: string) => void;

const isAnswer = (content: string): boolean => content.includes("(end)");
/** The notice pings whoever wrote. A turn that a child's report started has nobody to ping. */
const givesUpOn = (content: string): "messages" | "reports" | undefined =>
  GIVEN_UP.test(content) ? (content.includes("<@") ? "messages" : "reports") : undefined;

function tallyMessages({ sent, posts }: ThreadRecord, note: Note): void {
  const answered = new Set<number>();
  const excused = new Set<number>();
  let latest = 0;
  let toldSinceLatest = false;
  const excuseBefore = (next: number): void => {
    for (let skipped = latest + 1; toldSinceLatest && skipped < next; skipped++) excused.add(skipped);
    toldSinceLatest = false;
  };
  for (const { content } of posts) {
    toldSinceLatest ||= givesUpOn(content) === "messages";
    for (const [id, digits] of isAnswer(content) ? content.matchAll(/\bm(\d+)\b/g) : []) {
      const number = Number(digits);
      if (answered.has(number)) note("repeated", id);
      else if (number < latest) note("outOfOrder", id);
      answered.add(number);
      excuseBefore(number);
      latest = Math.max(latest, number);
    }
  }
  excuseBefore(sent + 1);
  for (let number = 1; number <= sent; number++) {
    note(answered.has(number) ? "answered" : excused.has(number) ? "told" : "lost", `m${number}`);
  }
}

function tallyRuns({ children, posts }: ThreadRecord, note: Note): void {
  const texts = posts.map(({ content }) => content);
  const announces = texts.filter((text) => text.includes("**success**")).length;
  if (announces !== 1) note(announces === 0 ? "lost" : "repeated", "announce");

  const reports = texts.filter(isAnswer).flatMap((text) => text.match(/child-\w+/g) ?? []);
  for (const [index, report] of reports.entries()) if (reports.indexOf(report) < index) note("repeated", report);
  const wasTold = texts.some((text) => givesUpOn(text) === "reports");
  for (const report of children.map((id) => `child-${id}`)) {
    note(reports.includes(report) ? "answered" : wasTold ? "told" : "lost", report);
  }
}
