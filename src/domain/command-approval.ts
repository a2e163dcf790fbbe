import type { Person } from "./place.ts";
import type { Answer, RuleOffer } from "./question.ts";

/** An agent's wish to run a shell command, or to call a tool that acts outside the sandbox. */
export interface CommandRequest {
  line: string;
  /** The tool, where `line` is its name and arguments. The config's rules for shell commands then do not apply. */
  tool?: string;
  /** Heads the approval, such as "Run a command". */
  title: string;
  /** The runtime's setting: `tools.exec.ask`, or what `acp.permissionMode` comes to. */
  ask: "always" | "unsandboxed" | "off" | "approve-all";
  /** Whether its runner is in the sandbox. The settings cannot say: a reload confines nothing that already runs. */
  isConfined?: boolean;
  /** Where it would run, if the agent names a folder. */
  cwd?: string;
  /** `line` may be only a description of the command, so no rule can allow it. */
  isUncertain?: boolean;
}

/** What let a command run. */
export type Allowance =
  | { kind: "confined" | "ask-off" | "approve-all" | "session-grant" }
  /** A coding agent did not ask. */
  | { kind: "agent-mode" }
  /** The entries of `tools.exec.allow` that its commands start with. */
  | { kind: "config-rule"; entries: string[] }
  | { kind: "standing-rule"; ruleId: string; by: Person }
  | { kind: "answer"; decision: "once" | "session" | "always"; by: Person };

export type CommandVerdict = { allowedBy: Allowance } | { deniedBy: Answer };

/** A command, or a call of another tool that needs approval. */
export interface ToolUse {
  id: string;
  /** For a shell command of either runtime, `exec`. */
  tool: string;
  /** The command line, or what the approval shows. */
  detail: string;
  /** Absent where a coding agent turns out to wait for permission: it has not run after all. */
  allowedBy?: Allowance;
}

/** One exact command that runs unasked in one folder, or one host that its sandbox passes. */
export interface StandingRule extends RuleOffer {
  by: Person;
  at: number;
  /** The approval that it was the answer to. */
  questionId?: string;
}
