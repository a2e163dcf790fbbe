import type { StructuredPatch } from "diff";
import { type Computation, type ComputeContext, compute } from "../../../base/compute.ts";
import { messageOf, Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { type FileChange, HARD_TO_PLACE } from "./change.ts";

const APPLY: Computation<{ text: string; patch: StructuredPatch }, string | false, typeof import("diff")> = {
  run: ({ text, patch }, { applyPatch }) =>
    applyPatch(text, patch, {
      compareLine: (_, line, __, wanted) => line.replace(/[\r\uFEFF]/g, "") === wanted.replace(/\uFEFF/, ""),
    }),
  library: "diff",
  steps: ({ text, patch }) => text.length * JSON.stringify(patch.hunks).length,
  advice: HARD_TO_PLACE,
};

export async function parseUnifiedDiff(input: string): Promise<FileChange[]> {
  const { parsePatch } = await import("diff");
  let patches: StructuredPatch[];
  try {
    patches = parsePatch(recount(input));
  } catch (error) {
    throw new Refusal(`The patch is malformed: ${quote(messageOf(error))}.`);
  }
  return patches
    .filter((patch) => patch.oldFileName !== undefined || patch.hunks.length > 0)
    .map((patch) => {
      const { from, to } = namesOf(patch);
      const rewrite = async (text: string, context: ComputeContext): Promise<string> => {
        const result = await compute(APPLY, { text, patch }, context);
        if (result !== false) return result;
        throw new Refusal(
          `The patch does not match ${quote(from ?? to ?? "")}. Read the file, and copy its lines exactly.`,
        );
      };
      const mode = patch.newMode ? Number.parseInt(patch.newMode, 8) & 0o777 : undefined;
      return { from, to, mode, rewrite: patch.hunks.length > 0 ? rewrite : undefined };
    });
}

function namesOf(patch: StructuredPatch): Pick<FileChange, "from" | "to"> {
  const { oldFileName: before, newFileName: after } = patch;
  if (!before || !after) throw new Refusal("Each file's hunks need `--- a/path` and `+++ b/path` lines above them.");
  if (patch.isBinary || patch.isCopy || (patch.newMode && !patch.newMode.startsWith("100"))) {
    throw new Refusal(`The patch for ${quote(after)} is binary, a copy or a link, which apply_patch cannot make.`);
  }
  const prefixed = /^(a\/|\/dev\/null$)/.test(before) && /^(b\/|\/dev\/null$)/.test(after);
  const pathOf = (name: string): string | undefined =>
    name === "/dev/null" ? undefined : name.slice(prefixed ? 2 : 0);
  return { from: patch.isCreate ? undefined : pathOf(before), to: patch.isDelete ? undefined : pathOf(after) };
}

/** Models miscount the lines of a hunk, so each header is written again from its body, as `git apply --recount` does. */
function recount(input: string): string {
  const lines = input.split("\n");
  const opensFile = (at: number): boolean =>
    ["--- ", "+++ ", "@@"].every((opening, offset) => lines[at + offset]?.startsWith(opening));
  const recounted = lines.map((line, at) => {
    if (!line.startsWith("@@")) return line;
    let end = at + 1;
    while (end < lines.length && /^([ +\\-]|$)/.test(lines[end] ?? "") && !opensFile(end)) end++;
    // A context line that lost its space would otherwise drop the rest of its hunk unnoticed.
    if (!/^(@@|diff |Index: |--- |```|$)/.test(lines[end] ?? "")) {
      throw new Error(`line ${end + 1} must start with a space, + or -`);
    }
    while (lines[end - 1] === "") end--;
    const body = lines.slice(at + 1, end);
    const without = (sign: string): number => body.filter((entry) => entry[0] !== sign && entry[0] !== "\\").length;
    const [, oldStart = "1", newStart = "1"] = /^@@ -(\d+)(?:[^\d\s]\S*)? \+(\d+)/.exec(line) ?? [];
    return `@@ -${oldStart},${without("+")} +${newStart},${without("-")} @@`;
  });
  return recounted.join("\n");
}
