import { quote } from "../../base/text.ts";
import type { Post } from "../../domain/post.ts";
import { type Part, quiet } from "../view/message.ts";

export const hasFiles = (parts: Part[]): boolean =>
  parts.some(({ messages }) => messages.some(({ files }) => files?.length));

/** Each version of a card is a post of its own, and one notice does for all. */
const noticeKeyOf = ({ id, body }: Post): string => `${body.kind === "card" ? `card/${body.key}` : id}/refused`;

/** What stands in the place of a post that cannot be shown. */
export function noticeInsteadOf(post: Post, cause: string): Part {
  const way =
    post.body.kind === "question"
      ? "The agent waits for an approval that cannot be shown: use `/stop`"
      : "Read it with `/subagents log`";
  const content = `A message could not be shown here (${quote(cause, 150)}). ${way}.`;
  return { key: noticeKeyOf(post), messages: [{ content }] };
}

/** What to show when Discord refuses the content itself: first without files, then a notice, then nothing. */
export function fallbackFor(parts: Part[], post: Post, cause: string): Part[] | undefined {
  // An approval whose detail is in a file must not be offered without it.
  if (hasFiles(parts) && post.body.kind !== "question") {
    const bare = parts.map((part) => ({
      ...part,
      messages: part.messages.filter(({ content }) => content).map((message) => ({ ...message, files: [] })),
    }));
    const content = quiet(
      `Discord refused the file (${quote(cause, 100)}). Bobbin needs **Attach Files**, and files under the server's size limit.`,
    );
    return [...bare, { key: noticeKeyOf(post), messages: [{ content }] }];
  }
  return parts.length === 1 && parts[0]?.key === noticeKeyOf(post) ? undefined : [noticeInsteadOf(post, cause)];
}
