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
