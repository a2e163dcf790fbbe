import type { MessageView } from "../protocol.ts";
import { appsButton } from "./apps-menu.ts";
import { attachment } from "./attachment.ts";
import type { Client } from "./client.ts";
import { controlRow } from "./controls.ts";
import { button, type Child, div, element, span } from "./dom.ts";
import { markdown } from "./markdown.ts";
import { time } from "./time.ts";

const GROUP_MS = 5 * 60_000;

/** Whether a message goes under the heading of the one before it. */
export function continues(previous: MessageView | undefined, message: MessageView): boolean {
  if (!previous || message.command || message.author.name !== previous.author.name) return false;
  if ([previous, message].some(({ kind, ephemeral }) => ephemeral || kind === "thread-created")) return false;
  return Date.parse(message.sentAt) - Date.parse(previous.sentAt) < GROUP_MS;
}

export function avatar({ name, isBot }: MessageView["author"]): HTMLElement {
  const node = isBot ? element("img", { src: "/bobbin.svg", alt: "" }) : span("", name.charAt(0).toUpperCase());
  return Object.assign(node, { className: "avatar", ariaHidden: "true" });
}

export function renderMessage(
  message: MessageView,
  channelId: string,
  continued: boolean,
  client: Client,
): HTMLElement {
  const { id: messageId, author, content, command, threadId, reactions } = message;
  const thread =
    threadId && button("mention", () => client.open(threadId), `#${client.channels.get(threadId)?.name ?? content}`);
  if (message.kind === "thread-created")
    return element("article", { className: "notice" }, `${author.name} started a thread: `, thread);

  const dismiss = (): void => client.attempt(client.act({ type: "dismiss", channelId, messageId }));
  const node = element(
    "article",
    { className: "message" },
    command !== undefined && div("invocation", `${command.by} used `, span("mention", `/${command.line}`)),
    message.kind === "text" && !author.isBot && appsButton(channelId, messageId, client),
    ...(continued ? [] : heading(message)),
    message.kind === "thinking"
      ? div("muted", `${author.name} is thinking…`)
      : div("content", ...markdown(content, client)),
    ...message.files.map((file) => attachment(file, client)),
    ...message.rows.map((row) => controlRow(row, { channelId, messageId }, client)),
    thread && div("subtext", "Thread: ", thread),
    reactions.length > 0 && div("reactions", ...reactions.map((emoji) => span("reaction", `${emoji} 1`))),
    message.ephemeral && div("subtext", "Only you can see this · ", button("link", dismiss, "Dismiss")),
  );
  for (const [name, on] of Object.entries({ continued, ephemeral: message.ephemeral, pinged: message.pingsMe })) {
    node.classList.toggle(name, on);
  }
  return node;
}

function heading({ author, sentAt }: MessageView): Child[] {
  const name = element("strong", {}, author.name);
  return [div("byline", avatar(author), name, author.isBot && span("tag", "APP"), time(new Date(sentAt), "t"))];
}
