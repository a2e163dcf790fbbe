import type { Post } from "../../sessions/posts.ts";
import { quote } from "../../text.ts";
import { type Part, quiet } from "../view/message.ts";

export const hasFiles = (parts: Part[]): boolean =>
  parts.some(({ messages }) => messages.some(({ files }) => files?.length));

/** What to show when Discord refuses the content itself: first without files, then a notice, then nothing. */
export function plainerThan(parts: Part[], { id, body }: Post, cause: string): Part[] | undefined {
  const notice = (text: string): Part => ({ slot: `${id}/refused`, messages: [{ content: text }] });
  // An approval whose detail is in a file must not be offered without it.
  if (hasFiles(parts) && body.kind !== "question") {
    const bare = parts.map((part) => ({
      ...part,
      messages: part.messages.filter(({ content }) => content).map((message) => ({ ...message, files: [] })),
    }));
    return [
      ...bare,
      notice(
        quiet(
          `Discord refused the file (${quote(cause, 100)}). Bobbin needs **Attach Files**, and files under the server's size limit.`,
        ),
      ),
    ];
  }
  if (parts.length === 1 && parts[0]?.slot === `${id}/refused`) return undefined;
  const way =
    body.kind === "question"
      ? "The agent waits for an approval that cannot be shown: use `/stop`"
      : "Read it with `/subagents log`";
  return [notice(`Discord refused a message here (${quote(cause, 150)}). ${way}.`)];
}
