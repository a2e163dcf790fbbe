import type { Answer } from "./question.ts";
import type { Ending } from "./run.ts";
import type { Usage } from "./usage.ts";

/**
 * What a host tells of its sessions, in every process, on the bus's topic `lifecycle`. A crash can lose an event or
 * repeat it, so a listener that must not miss one derives its work from the stored records.
 */
export type LifecycleEvent = { sessionKey: string } & (
  | { type: "spawned" }
  | { type: "turn-started"; turnId: string }
  | { type: "turn-ended"; turnId: string; ending: Ending; elapsedMs: number }
  | { type: "charged"; usage: Usage }
  | { type: "question-asked"; questionId: string }
  | { type: "question-answered"; questionId: string; decision: Answer["decision"] }
  | { type: "run-ended"; runId: string; ending: Ending }
  | { type: "shipped"; shipId: string }
  | { type: "archived" }
  | { type: "deleted" }
);
