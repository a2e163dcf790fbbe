/** How to start an agent, and what Bobbin knows of its habits. */
export interface HarnessFacts {
  command: string;
  args: string[];
  install?: string;
  /** The oldest major version of Node that its current release runs on, if Bobbin runs on older ones. */
  oldestNode?: number;
  login?: string;
  /** On macOS its login is in the Keychain, which the sandbox hides. `command` prints a token to put in `variable`. */
  keychainToken?: { command: string; variable: string };
  /** Its own CLI, which continues the conversation whose id follows `resumeArgs`. */
  cli?: { program: string; resumeArgs: string[]; install?: string };
  /** The variables that it reads a key from, and the `authenticate` method without which it ignores them. */
  apiKey?: { variables: string[]; method: string };
  /** Its modes that ask before a command, the one to start in first. */
  askingModes: string[];
  /** Its other modes, from the one that asks most to the one that asks least. */
  looserModes: string[];
  /** Goes with the request that opens a session, where the agent is to ask. */
  askingMeta?: Record<string, unknown>;
  /** It takes "always allow" as a rule to write to disk, which then holds for other sessions too. */
  savesRules?: boolean;
  /** It reads a repository's AGENTS.md by itself. Any other gets it with a task's briefing. */
  readsAgentsFile?: boolean;
  /** The variables that turn off the notes which it keeps for itself between conversations. */
  withoutMemory?: Record<string, string>;
  /** Those of Bobbin's tools for which it has a way of its own. */
  needsNo?: string[];
  /** The title of its request to run a command is that very command. */
  titleIsCommand?: boolean;
  /** Its plan mode leaves the plan in a file, and does not send it, so Bobbin has it plan without that mode. */
  plansInFile?: boolean;
  /** The tokens that it reports for a turn are those of the turn's last model call. */
  countsLastCallOnly?: boolean;
  /**
   * It takes a prompt before its MCP servers have started, and then answers without their tools. It also drops them if
   * its own settings change during their first start, as they do in a new HOME.
   */
  startsMcpLate?: boolean;
  /** Why it may leave out its MCP servers without a word, and the fix. It starts them before its first answer. */
  whyNoMcp?: string;
}

/** For an agent from `acp.agents`: the names that agents commonly give their modes. */
export const COMMON_MODES: Pick<HarnessFacts, "askingModes" | "looserModes"> = {
  askingModes: ["default", "manual", "normal", "approve", "ask", "read-only", "plan"],
  looserModes: ["acceptEdits", "autoEdit", "auto-edit", "auto", "bypassPermissions", "yolo"],
};

const COPILOT_MODE = "https://agentclientprotocol.com/protocol/session-modes#";

export const BUILT_IN: ReadonlyMap<string, HarnessFacts> = new Map(
  Object.entries({
    claude: {
      command: "claude-agent-acp",
      args: [],
      install: "npm install -g @agentclientprotocol/claude-agent-acp",
      oldestNode: 22,
      withoutMemory: { CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" },
      login: "claude-agent-acp --cli auth login",
      keychainToken: { command: "claude setup-token", variable: "CLAUDE_CODE_OAUTH_TOKEN" },
      cli: { program: "claude-agent-acp", resumeArgs: ["--cli", "--resume"] },
      askingModes: ["default", "plan", "dontAsk"],
      looserModes: ["acceptEdits", "auto", "bypassPermissions"],
      // Its plan mode, which the model can enter on its own, otherwise lets a classifier allow commands.
      askingMeta: { claudeCode: { options: { settings: { useAutoModeDuringPlan: false } } } },
      needsNo: ["ask_user"],
      savesRules: true,
    },
    codex: {
      command: "codex-acp",
      args: [],
      install: "npm install -g @agentclientprotocol/codex-acp",
      oldestNode: 22,
      readsAgentsFile: true,
      login: "codex-acp cli login --device-auth",
      cli: { program: "codex", resumeArgs: ["resume"], install: "npm install -g @openai/codex" },
      apiKey: { variables: ["CODEX_API_KEY", "OPENAI_API_KEY"], method: "api-key" },
      askingModes: ["read-only"],
      looserModes: ["workspace-write", "agent", "agent-full-access"],
      needsNo: ["ask_user"],
      savesRules: true,
    },
    gemini: {
      command: "gemini",
      args: ["--acp"],
      install: "npm install -g @google/gemini-cli",
      login: "gemini",
      cli: { program: "gemini", resumeArgs: ["--resume"] },
      apiKey: { variables: ["GEMINI_API_KEY"], method: "gemini-api-key" },
      askingModes: ["default", "plan"],
      looserModes: ["autoEdit", "yolo"],
      titleIsCommand: true,
      plansInFile: true,
      whyNoMcp:
        'It takes them only in a folder that it trusts. Trust the folder in `gemini`, or put `GEMINI_CLI_TRUST_WORKSPACE: "true"` in `acp.agents.gemini.env`.',
    },
    opencode: {
      command: "opencode",
      args: ["acp"],
      install: "npm install -g opencode-ai",
      login: "opencode auth login",
      cli: { program: "opencode", resumeArgs: ["--session"] },
      askingModes: ["build", "plan"],
      looserModes: [],
      countsLastCallOnly: true,
    },
    droid: {
      command: "droid",
      args: ["exec", "--output-format", "acp"],
      install: "npm install -g droid",
      login: "droid",
      askingModes: ["normal", "spec"],
      looserModes: ["auto-low", "auto-medium", "auto-high"],
      startsMcpLate: true,
    },
    cursor: {
      command: "cursor-agent",
      args: ["acp"],
      install: "curl https://cursor.com/install -fsS | bash",
      login: "cursor-agent login",
      askingModes: ["agent", "plan", "ask"],
      looserModes: [],
    },
    copilot: {
      command: "copilot",
      args: ["--acp", "--stdio"],
      install: "npm install -g @github/copilot",
      login: "copilot login",
      askingModes: [`${COPILOT_MODE}agent`, `${COPILOT_MODE}plan`, "agent", "plan"],
      looserModes: [`${COPILOT_MODE}autopilot`, "autopilot"],
    },
    qwen: {
      command: "qwen",
      args: ["--acp"],
      install: "npm install -g @qwen-code/qwen-code",
      login: "qwen",
      ...COMMON_MODES,
    },
    kimi: {
      command: "kimi",
      args: ["acp"],
      install: "uv tool install kimi-cli",
      login: "kimi login",
      ...COMMON_MODES,
    },
    goose: {
      command: "goose",
      args: ["acp"],
      install: "brew install block-goose-cli",
      login: "goose configure",
      askingModes: ["approve", "chat"],
      looserModes: ["smart_approve", "auto"],
    },
  }),
);

export const hasOwnWayFor = (harness: string | undefined, tool: string): boolean =>
  BUILT_IN.get(harness ?? "")?.needsNo?.includes(tool) ?? false;
