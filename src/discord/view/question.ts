import { ButtonStyle } from "discord.js";
import { head } from "../../base/text.ts";
import type { Answer, Approval, AskedQuestion } from "../../domain/question.ts";
import { shownValuesOf } from "../../domain/question-text.ts";
import { codeBlock, plain } from "../markdown/escape.ts";
import { formBody, formRows } from "./form.ts";
import { buttons, customId, type Outgoing, quiet, READ_THE_FILE, type Row } from "./message.ts";
import { planMessage } from "./plan.ts";

const INLINE_CHARS = 1200;
const PREVIEW_CHARS = 500;
/** With the longest command, this many mentions still fit one message. */
const MOST_PINGS = 20;
const PINGS_IN_HEADING = 3;
/** A code block would show these wrongly or not at all, and what is approved must be what is seen. */
const UNFAITHFUL = /```|[^\P{C}\n\t]/u;

export interface Audience {
  users: string[];
  roles: string[];
  /** Roles that may answer, and that Discord would not ping. */
  silentRoles?: string[];
}

export function questionMessage(asked: AskedQuestion, answer: Answer | undefined, approvers: Audience): Outgoing {
  const { id, question, asker } = asked;
  if (answer && "hasMoved" in answer) return { content: "↪️ What the agent asked here has moved with its session." };
  if (question.kind === "plan") return planMessage(asked, question, answer);
  const body = question.kind === "approval" ? approvalBody(question) : formBody(question);
  const from = asker ? `\n${quiet(`Asked by ${plain(asker, 60)}`)}` : "";
  if (answer) return { ...body, content: `${body.content}${from}\n${verdictOf(asked, answer)}` };

  const ping = audienceOf(asked, approvers);
  const mentions = [...ping.users.map((user) => `<@${user}>`), ...ping.roles.map((role) => `<@&${role}>`)];
  const others = mentions.splice(PINGS_IN_HEADING);
  const also = others.length > 0 ? `\n${quiet(`Also asked: ${others.join(" ")}`)}` : "";
  const components = question.kind === "approval" ? approvalRows(id, question) : formRows(id, question);
  return {
    ...body,
    content: `✋ ${mentions.join(" ")} ${body.content}${from}${also}${unpingedNote(approvers)}`,
    components,
    ping,
  };
}

/** With no approver to ping, the one who prompted is pinged, and has to fetch one. */
function unpingedNote({ users, roles, silentRoles: [role] = [] }: Audience): string {
  if (!role || users.length + roles.length > 0) return "";
  return `\n${quiet(`Ask somebody in <@&${role}> to answer. Bobbin can ping that role once **Allow anyone to @mention this role** is on.`)}`;
}

/** Of more approvers than fit, the one who prompted comes first, and roles, which reach many, before other people. */
function audienceOf({ question, promptedBy }: AskedQuestion, { users, roles }: Audience): Audience {
  if (question.kind === "form" || users.length + roles.length === 0) return { users: [promptedBy], roles: [] };
  const pingedRoles = roles.slice(0, MOST_PINGS - 1);
  const ranked = new Set(users.includes(promptedBy) ? [promptedBy, ...users] : users);
  return { users: [...ranked].slice(0, MOST_PINGS - pingedRoles.length), roles: pingedRoles };
}

function approvalBody({ title, detail, language }: Approval): Outgoing {
  const heading = `**${plain(title, 150)}**`;
  if (!detail.trim()) return { content: heading };
  if (detail.length <= INLINE_CHARS && !UNFAITHFUL.test(detail))
    return { content: `${heading}\n${codeBlock(detail, language)}` };
  const preview = head(detail, PREVIEW_CHARS).replace(/[^\P{C}\n\t]/gu, "\uFFFD");
  return {
    content: `${heading}\n${codeBlock(preview, language)}\n${READ_THE_FILE}`,
    files: [{ name: language === "diff" ? "change.diff" : "command.txt", data: Buffer.from(detail) }],
  };
}

function approvalRows(id: string, { offersSession, offersRule }: Approval): Row[] {
  const forSession: [string, string][] = offersSession
    ? [["Allow for this session", customId("answer", id, "session")]]
    : [];
  const always: [string, string][] = offersRule ? [["Always allow", customId("answer", id, "always")]] : [];
  return [
    buttons(["Allow once", customId("answer", id, "once"), ButtonStyle.Success], ...forSession, ...always, [
      "Deny",
      customId("answer", id, "deny"),
      ButtonStyle.Danger,
    ]),
  ];
}

function verdictOf({ question }: AskedQuestion, answer: Answer): string {
  const isPrivateRule = question.kind === "approval" && question.offersRule?.privateTo;
  switch (answer.decision) {
    case "once":
      return `✅ Allowed once by <@${answer.by.id}>`;
    case "session":
      return `✅ Allowed for this session by <@${answer.by.id}>`;
    case "always":
      return `✅ Always allowed ${isPrivateRule ? "here" : "in this workspace"} by <@${answer.by.id}>`;
    case "deny":
      return `⛔ ${question.kind === "form" ? "Declined" : "Denied"} by <@${answer.by.id}>`;
    case "reply":
      return `✅ Answered by <@${answer.by.id}> in a message`;
    case "submit": {
      const fields = question.kind === "form" ? question.fields : [];
      const shown = fields.flatMap((field) => shownValuesOf(field, answer.values));
      return `✅ Answered by <@${answer.by.id}>: ${plain(shown.join(", "), 400)}`;
    }
    case "timeout":
      return "⌛ Denied: nobody answered in 30 minutes.";
    case "lapsed":
      return "⌛ This has lapsed: the agent no longer waits for it.";
  }
}
