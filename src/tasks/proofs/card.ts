import { quote } from "../../base/text.ts";
import type { CardPart } from "../../domain/card.ts";
import { checkOf } from "../../domain/change.ts";
import { type Finding, namesOf, type Proof, proofOf, proofWarnings } from "../../domain/proof.ts";
import type { Task } from "../../domain/task.ts";

interface Statement {
  icon: string;
  text: string;
  finding?: Finding;
}

/** What a task's card says of its tests. A failing line is a spoiler, so it is a tap away. */
export function proofPart(task: Task): CardPart {
  const lines = statementsOf(task).flatMap(({ icon, text, finding }) => {
    const line = finding?.state === "failed" && finding.line?.replaceAll("|", "¦");
    return [`${icon} ${text}`, ...(line ? [`-# ||${quote(line, 120)}||`] : [])];
  });
  return { lines };
}

/** The same as plain sentences, for a pull request's receipt. */
export const proofSentences = (task: Task): string[] => statementsOf(task).map(({ text }) => text);

function statementsOf(task: Task): Statement[] {
  const proof = proofOf(task);
  if (!proof) return [];
  const hasPassed = checkOf(task)?.state === "passed";
  return [...(hasPassed ? aboutNewTests(proof) : []), ...aboutEdits(task, proof, hasPassed)];
}

function aboutNewTests({ isCodeAlone, withoutFix: finding }: Proof): Statement[] {
  switch (finding?.state) {
    case "pending":
      return [{ icon: "⏳", text: "The new tests have not yet run without the fix" }];
    case "failed":
      return [{ icon: "🧪", text: "The new tests fail without the fix", finding }];
    case "passed":
      return [{ icon: "⚠️", text: "The new tests pass without the fix" }];
    case "unknown":
      return [{ icon: "➖", text: `No proof of the new tests. ${finding.reason}` }];
    default:
      return isCodeAlone ? [{ icon: "➖", text: "No test files changed" }] : [];
  }
}

function aboutEdits(task: Task, { edits, withoutEdits: finding }: Proof, hasPassed: boolean): Statement[] {
  if (!edits) return [];
  const [warning] = proofWarnings(task);
  if (warning) return [{ icon: "⚠️", text: warning, finding }];
  if (hasPassed && finding?.state === "passed")
    return [{ icon: "🧪", text: `It also passes without its edits to ${namesOf(edits)}` }];
  return [{ icon: "✏️", text: `It edits ${edits.areAllTests ? "existing tests" : "the check"}: ${namesOf(edits)}` }];
}
