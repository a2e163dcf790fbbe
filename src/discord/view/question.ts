import {
  type APILabelComponent,
  type APIModalInteractionResponseCallbackData,
  type APIStringSelectComponent,
  ButtonStyle,
  ComponentType,
  TextInputStyle,
} from "discord.js";
import type { Answer, Approval, AskedQuestion, Field, Form } from "../../sessions/question.ts";
import { head, oneLine } from "../../text.ts";
import { codeBlock, plain } from "../markdown/escape.ts";
import { buttons, customId, type Outgoing, quiet, type Row } from "./message.ts";

const INLINE_CHARS = 1200;
const PREVIEW_CHARS = 600;
const MOST_PINGS = 15;
/** A code block would show these wrongly or not at all, and what is approved must be what is seen. */
const UNFAITHFUL = /```|[^\P{C}\n\t]/u;

export interface Audience {
  users: string[];
  roles: string[];
}

export function questionMessage(asked: AskedQuestion, answer: Answer | undefined, approvers: Audience): Outgoing {
  const { id, question, asker, promptedBy } = asked;
  const body = question.kind === "approval" ? approvalBody(question) : formBody(question);
  const from = asker ? `\n${quiet(`Asked by ${plain(asker, 60)}`)}` : "";
  if (answer) return { ...body, content: `${body.content}${from}\n${verdictOf(asked, answer)}` };

  const hasApprovers = question.kind === "approval" && approvers.users.length + approvers.roles.length > 0;
  const users = hasApprovers ? approvers.users.slice(0, MOST_PINGS) : [promptedBy];
  const roles = hasApprovers ? approvers.roles.slice(0, MOST_PINGS - users.length) : [];
  const mentions = [...users.map((user) => `<@${user}>`), ...roles.map((role) => `<@&${role}>`)].join(" ");
  const components = question.kind === "approval" ? approvalRows(id, question) : formRows(id, question);
  return { ...body, content: `✋ ${mentions} ${body.content}${from}`, components, ping: { users, roles } };
}

function approvalBody({ title, detail, language }: Approval): Outgoing {
  const heading = `**${plain(title, 150)}**`;
  if (!detail.trim()) return { content: heading };
  if (detail.length <= INLINE_CHARS && !UNFAITHFUL.test(detail))
    return { content: `${heading}\n${codeBlock(detail, language)}` };
  const preview = head(detail, PREVIEW_CHARS).replace(/[^\P{C}\n\t]/gu, "\uFFFD");
  return {
    content: `${heading}\n${codeBlock(preview, language)}\n${quiet("This is not the whole of it: read the file before you answer.")}`,
    files: [{ name: language === "diff" ? "change.diff" : "command.txt", data: Buffer.from(detail) }],
  };
}

function approvalRows(id: string, { offersSession }: Approval): Row[] {
  const forSession: [string, string][] = offersSession
    ? [["Allow for this session", customId("answer", id, "session")]]
    : [];
  return [
    buttons(["Allow once", customId("answer", id, "once"), ButtonStyle.Success], ...forSession, [
      "Deny",
      customId("answer", id, "deny"),
      ButtonStyle.Danger,
    ]),
  ];
}

function formBody({ message, fields }: Form): Outgoing {
  const asks = fields
    .filter(({ choices, required }) => choices || required)
    .map(({ label, description }) => description ?? label);
  const lines = asks.filter((text) => text !== message).map((text) => plain(text, 120));
  return { content: [`**${plain(message, 500)}**`, ...lines].join("\n") };
}

/** A lone choice is answered in the message; anything more opens a modal. */
function formRows(id: string, { fields }: Form): Row[] {
  const [choice, ...otherChoices] = fields.filter(({ choices }) => choices);
  const isLone = choice && otherChoices.length === 0 && fields.every((field) => field === choice || !field.required);
  const decline: [string, string] = ["Decline", customId("answer", id, "deny")];
  const open = (label: string): [string, string, ButtonStyle.Primary] => [
    label,
    customId("form", id),
    ButtonStyle.Primary,
  ];
  if (!isLone) return [buttons(open("Answer"), decline)];
  const select = { ...selectOf(choice, customId("pick", id, String(fields.indexOf(choice)))), min_values: 1 };
  return [
    { type: ComponentType.ActionRow, components: [select] },
    fields.length > 1 ? buttons(open("Write an answer"), decline) : buttons(decline),
  ];
}

/** Options carry their index, as an agent's values can be longer than Discord's. */
function selectOf({ label, choices = [], multiple }: Field, custom_id: string): APIStringSelectComponent {
  return {
    type: ComponentType.StringSelect,
    custom_id,
    placeholder: oneLine(label, 100) || undefined,
    max_values: multiple ? choices.length : 1,
    options: choices.map((choice, index) => ({
      value: String(index),
      label: oneLine(choice.label, 100) || "(empty)",
      description: oneLine(choice.description ?? "", 100) || undefined,
    })),
  };
}

export function modalOf(id: string, { message, fields }: Form): APIModalInteractionResponseCallbackData {
  const components = fields.map((field, index): APILabelComponent => {
    const { required } = field;
    return {
      type: ComponentType.Label,
      label: oneLine(field.label, 45) || "Answer",
      description: oneLine(field.description ?? "", 100) || undefined,
      component: field.choices
        ? { ...selectOf(field, String(index)), required, min_values: required ? 1 : 0 }
        : { type: ComponentType.TextInput, custom_id: String(index), style: TextInputStyle.Paragraph, required },
    };
  });
  return { custom_id: customId("form", id), title: oneLine(message, 45) || "Answer", components };
}

function verdictOf({ question }: AskedQuestion, answer: Answer): string {
  switch (answer.decision) {
    case "once":
      return `✅ Allowed once by <@${answer.by.id}>`;
    case "session":
      return `✅ Allowed for this session by <@${answer.by.id}>`;
    case "deny":
      return `⛔ ${question.kind === "form" ? "Declined" : "Denied"} by <@${answer.by.id}>`;
    case "submit": {
      const fields = question.kind === "form" ? question.fields : [];
      const shown = fields.flatMap(({ id, choices }) =>
        (answer.values[id] ?? []).map((value) => choices?.find((choice) => choice.value === value)?.label ?? value),
      );
      return `✅ Answered by <@${answer.by.id}>: ${plain(shown.join(", "), 400)}`;
    }
    case "timeout":
      return "⌛ Denied: nobody answered in 30 minutes.";
    case "lapsed":
      return "⌛ This has lapsed: the agent no longer waits for it.";
  }
}
