import { quote } from "../../base/text.ts";
import type { Card } from "../../domain/card.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { UsageLimit, Waiter } from "../../domain/usage-limit.ts";
import { TRY_LIMIT_AGAIN } from "./contract.ts";

const HINT = "-# Messages wait until then, and `/stop` cancels the work.";

const timeOf = (at: number, style: string): string => `<t:${Math.ceil(at / 1000)}:${style}>`;
const subjectOf = ({ login: { kind, name } }: UsageLimit): string =>
  `${kind === "provider" ? "The provider " : ""}${quote(name, 80)}`;

/** One message in each place, however many sessions wait there and however often they try. */
const keyOf = ({ id, since }: UsageLimit): string => `limit/${id}/${since}`;

export function noticeOf(limit: UsageLimit, { sessionKey, payer, hasCard }: Waiter): Card {
  const { tryAt, resetsAt, isCredit, text } = limit;
  const [key, subject] = [keyOf(limit), subjectOf(limit)];
  const action: [string, string] = [TRY_LIMIT_AGAIN, sessionIdOf(sessionKey)];
  if (tryAt === undefined) {
    const cause = isCredit ? "is out of credit" : "has been at its usage limit for a day, and names no reset";
    const heading = `✋ ${subject} ${cause}.${hasCard ? "" : ` <@${payer}>`}`;
    const lines = [heading, text, "-# Tap Try again once that is mended, or `/stop`."];
    return { key, text: lines.join("\n"), buttons: [{ label: "Try again", action, style: "primary" }] };
  }
  const next = resetsAt
    ? `The work goes on by itself at ${timeOf(resetsAt, "f")}, ${timeOf(resetsAt, "R")}.`
    : `It names no reset, so Bobbin tries again ${timeOf(tryAt, "R")}.`;
  const lines = [`⏸️ ${subject} has reached its usage limit. ${next}`, HINT];
  return { key, text: lines.join("\n"), buttons: [{ label: "Try now", action }] };
}

export function pastNoticeOf(limit: UsageLimit): Card {
  return { key: keyOf(limit), text: `-# ${subjectOf(limit)} was at its usage limit.`, buttons: [], inPlace: true };
}
