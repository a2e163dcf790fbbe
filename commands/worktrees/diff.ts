import { Refusal } from "../../src/base/errors.ts";
import { count, quote } from "../../src/base/text.ts";
import { type Context, defineAction, type Reply } from "../../src/discord/interactions/command.ts";
import { codeBlock } from "../../src/discord/markdown/escape.ts";
import { type OutgoingFile, quiet } from "../../src/discord/view/message.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { type Diff, WORKTREES } from "../../src/tasks/worktrees/contract.ts";
import { paged } from "../wording.ts";
import { endOf } from "./diff-page.ts";

const PAGE_ROWS = 15;
const SHOWN_PATCH_BYTES = 1200;
/** What Discord would not show as it is: binary data, another encoding, and characters that hide or reorder text. */
const UNREADABLE = /^GIT binary patch$|[^\P{Cc}\t\r\n]|[\p{Bidi_Control}\ufffd]/mu;

/** A short patch is also written out, so that a phone need not open a file. */
function shownPatch(patch: Buffer): string[] {
  const text = patch.length <= SHOWN_PATCH_BYTES ? patch.toString().trimEnd() : "";
  if (!text || UNREADABLE.test(text)) return [];
  const lines = text.split(/\r?\n/).filter((line) => !/^(diff --git|index) /.test(line));
  return [codeBlock(lines.join("\n"), "diff")];
}

export const patchFiles = ({ patchBase64 }: Diff): OutgoingFile[] =>
  patchBase64 ? [{ name: "changes.patch", data: Buffer.from(patchBase64, "base64") }] : [];

export const patchNotes = ({ truncated, hidesSecrets }: Diff): string[] => [
  ...(truncated ? [quiet("The patch leaves out files that do not fit in 8 MB. The worktree has them.")] : []),
  ...(hidesSecrets ? [quiet("A secret is hidden in the patch, so it may not apply.")] : []),
];

function diffReply(context: Context, diff: Diff): Reply {
  const { branch, files } = diff;
  if (files.length === 0) return `No changes on ${quote(branch)} yet.`;
  const total = (side: "added" | "removed"): number => files.reduce((sum, file) => sum + file[side], 0);
  const above = [
    `**${count(files.length, "file")} changed**, +${total("added")} −${total("removed")}, on ${quote(branch)}`,
  ];
  const rows = files.map(({ path, added, removed }) => `${quote(endOf(path))} +${added} −${removed}`);
  const below = [...(diff.truncated ? [] : shownPatch(Buffer.from(diff.patchBase64, "base64"))), ...patchNotes(diff)];
  return { ...paged(context, rows, PAGE_ROWS, { above, below }), files: patchFiles(diff) };
}

export const diff = defineAction({
  name: "diff",
  description: "Show what this session has changed in its worktree",
  does: "task.diff",
  usedIn: "worktree",
  isReadOnly: true,
  isPublic: true,
  async run(context) {
    const session = await sessionHere(context);
    if (!session.worktree)
      throw new Refusal("This session has no worktree. Spawn with `worktree: True` to review changes here.");
    const worker = context.bot.sessions.workerOf(session, WORKTREES);
    return diffReply(context, await worker.diff({ key: session.key }));
  },
});
