import { ButtonStyle } from "discord.js";
import { MINUTE } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { count, shorten } from "../../base/text.ts";
import type { Post, PostBody, TurnEnd } from "../../domain/post.ts";
import { type Ending, type RunStatus, wordFor } from "../../domain/run.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { formatCost } from "../../domain/usage.ts";
import { statsOf } from "../../host/runs/announce.ts";
import { plain } from "../markdown/escape.ts";
import { splitMessage } from "../markdown/split.ts";
import { cardPart } from "./card.ts";
import { introText } from "./intro.ts";
import { buttons, customId, type Outgoing, type Part, pagesOf, quiet, type Row } from "./message.ts";
import { shrunkProgress } from "./progress.ts";
import { type Audience, questionMessage } from "./question.ts";

const REASON_CHARS = 1200;
const MARKS: Record<RunStatus | "stopped", string> = {
  stopped: "⏹️",
  success: "✅",
  error: "❌",
  timeout: "⏱️",
  unknown: "❔",
};

type Body<Kind> = Extract<PostBody, { kind: Kind }>;

/** What a post shows. */
export function partsOf({ id, body }: Post, approvers: () => Audience): Part[] {
  switch (body.kind) {
    case "text":
      return [{ key: id, messages: textMessages(body) }];
    case "notice":
      return [{ key: id, messages: noticeMessages(body) }];
    case "intro":
      return [{ key: id, messages: splitMessage(introText(body)).map((content) => ({ content })) }];
    case "question":
      return [{ key: body.asked.id, messages: [questionMessage(body.asked, body.answer, approvers())] }];
    case "announce":
      return [{ key: id, messages: announceMessages(body) }];
    case "turn-end":
      return turnEndParts(body);
    case "waiting":
      return [{ ...waitingPart(body), onlyIfShown: true }];
    case "card":
      return [cardPart(body)];
    case "unbind":
      return [];
  }
}

/** Discord limits a request's size, so each file after the first goes in a message of its own. */
function textMessages({ text, files = [] }: Body<"text">): Outgoing[] {
  const pages = pagesOf(text);
  const uploads = files.map(({ name, base64 }) => ({
    content: "",
    files: [{ name, data: Buffer.from(base64, "base64") }],
  }));
  const last = pages.at(-1);
  const [first, ...rest] = uploads;
  return last && first && !last.files
    ? [...pages.slice(0, -1), { ...first, content: last.content }, ...rest]
    : [...pages, ...uploads];
}

function noticeMessages({ text, offer, ping }: Body<"notice">): Outgoing[] {
  const components = offer && [
    buttons(["Resume", customId("resume", sessionIdOf(offer.sessionKey)), ButtonStyle.Primary]),
  ];
  return splitMessage(text).map((content, index, all) => ({
    content,
    ping: ping ? { users: [ping] } : undefined,
    components: index === all.length - 1 ? components : undefined,
  }));
}

function offerRows({ offer }: Ending, sessionKey: string): Row[] | undefined {
  const label = offer === "continue" ? "Continue" : "Start afresh";
  return offer && [buttons([label, customId(offer, sessionIdOf(sessionKey)), ButtonStyle.Primary])];
}

function statusLine(ending: Ending, ping: string | undefined, subject?: string): string {
  const { reason } = ending;
  const word = wordFor(ending);
  const heading = [MARKS[word], `**${word}**`, subject && `· ${plain(subject, 80)}`, ping && `<@${ping}>`];
  return [heading.filter(Boolean).join(" "), reason && shorten(reason, REASON_CHARS)].filter(Boolean).join("\n");
}

function announceMessages({ run, outcome, withResult, ping }: Body<"announce">): Outgoing[] {
  const heading = statusLine(outcome, ping, outcome.shownIn ? undefined : run.title);
  const log = `\`/subagents log target:${sessionIdOf(run.sessionKey).slice(0, 8)}\``;
  const stats = quiet(run.source, statsOf(run, outcome), log);
  const announce = { ping: { users: ping ? [ping] : [] }, components: offerRows(outcome, run.sessionKey) };
  const [first, ...rest] = withResult && outcome.result.trim() ? pagesOf(outcome.result, stats) : [{ content: stats }];
  const together = `${heading}\n${first?.content}`;
  // A click adds a line to its message, so one with a button must have room left.
  if (first && !outcome.offer && splitMessage(together).length === 1)
    return [{ ...first, ...announce, content: together }, ...rest];
  return [{ ...announce, content: heading }, ...(first ? [first] : []), ...rest];
}

/** A message of its own, so that it can count down and go without touching an answer. */
function waitingPart({ sessionKey, waitingFor }: Pick<TurnEnd, "sessionKey" | "waitingFor">): Part {
  const content = quiet(`⏳ Waiting for ${count(waitingFor, "sub-agent")}`);
  return { key: `waiting/${sessionIdOf(sessionKey)}`, messages: waitingFor > 0 ? [{ content }] : [] };
}

/** An edit pings nobody, and the answer has usually streamed, so a ping needs a message of its own. */
function turnEndParts(end: TurnEnd): Part[] {
  const { turnId, slot, text, ending, elapsedMs, closes, startedBy, waitingFor, messageCount = 1 } = end;
  const succeeded = ending.status === "success";
  const waiting = succeeded && waitingFor > 0 && !end.guest;
  const together = messageCount > 1 && `${count(messageCount, "message")} ${succeeded ? "answered" : "taken"} together`;
  const stats = [formatDuration(elapsedMs), formatCost(end.usage), together];
  // A turn that a report woke, and that said nothing, pings nobody.
  const isNews = text.trim() || startedBy;
  const closing = succeeded && closes && isNews ? quiet(!text.trim() && !waiting && "Done", ...stats) : undefined;
  // A run leaves its time and cost to the announce.
  const answer = pagesOf(text, closing ?? (end.inRun && !end.guest && together ? quiet(together) : undefined));
  const parts = [shrunkProgress(end), { key: slot, messages: answer }];
  if (waiting) parts.push(waitingPart(end));

  const ping = ending.stopped ? undefined : startedBy;
  const pinging = { ping: { users: ping ? [ping] : [] }, components: offerRows(ending, end.sessionKey) };
  if (closes && !succeeded) {
    parts.push({
      key: `${turnId}/end`,
      messages: [{ ...pinging, content: `${statusLine(ending, ping)}\n${quiet(...stats)}` }],
    });
  } else if (closes && ping && elapsedMs > MINUTE && !waiting) {
    parts.push({ key: `${turnId}/end`, messages: [{ ...pinging, content: `✅ Done <@${ping}>` }] });
  }
  return parts;
}
