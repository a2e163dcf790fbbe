export interface Choice {
  value: string;
  name: string;
  description?: string;
}

export interface Setting {
  current?: string;
  choices: Choice[];
}

/** What an agent advertises. */
export interface AgentState {
  /** Whether its process is alive. If not, the rest is what it last advertised, or empty. */
  running: boolean;
  /** Its name and version. */
  agent?: string;
  mode: Setting;
  model: Setting;
  commands: Choice[];
}

export interface AgentSession {
  id: string;
  cwd: string;
  title?: string;
  updatedAt?: string;
}

export interface Diagnosis {
  harness: string;
  ok: boolean;
  /** What works; or the cause and the fix. */
  text: string;
}

/** What continues a conversation in its agent's own CLI. */
export interface TerminalCommand {
  folder: string;
  words: string[];
  /** The names of those that the config sets for the agent, and that a terminal lacks. */
  variables: string[];
  isConfined: boolean;
}

/** What coding agents call the mode in which they plan. */
export const PLAN_MODE = "plan";
