/** What a coding agent needs of its machine and the network. Paths start at HOME. */
export interface Footprint {
  /** Its model provider's hosts, for requests and for refreshing a login. */
  hosts: string[];
  /** What it asks for by itself, for updates, plug-ins or telemetry, and works without. */
  optionalHosts?: string[];
  /** Its folders and files. A confined session has its own, and cannot read the operator's. */
  state: string[];
  /** What a session's state starts with. It leaves out the histories. */
  settings: string[];
  /** The settings that may name another address for the model. */
  providerFiles: string[];
  logins: string[];
  /** Where it keeps its conversations. Unset: not known, so anywhere in `state`. */
  histories?: string[];
  /** The histories that hold all conversations in one file. */
  databases?: string[];
  /** Variables that turn off its own sandbox, which cannot start inside Bobbin's. */
  confinedEnv?: Record<string, string>;
  /** Its mode where nobody is asked: one with no sandbox of its own, and no model that judges commands. */
  confinedMode?: string;
}

const inFolder = (folder: string, names: string): string[] => names.split(" ").map((name) => `${folder}/${name}`);

const ANTHROPIC = ["api.anthropic.com", "console.anthropic.com", "platform.claude.com"];
const OPENAI = ["api.openai.com", "auth.openai.com", "chatgpt.com"];
const GOOGLE = ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"];
const GITHUB = ["github.com", "api.github.com", "raw.githubusercontent.com"];
const NPM = "registry.npmjs.org";

const OPENCODE_DATABASE = inFolder(".local/share/opencode", "opencode.db opencode.db-wal");

export const FOOTPRINTS: ReadonlyMap<string, Footprint> = new Map(
  Object.entries({
    claude: {
      hosts: ANTHROPIC,
      optionalHosts: ["statsig.anthropic.com", "http-intake.logs.us5.datadoghq.com", "downloads.claude.ai", ...GITHUB],
      state: [".claude", ".claude.json"],
      settings: [
        ".claude.json",
        ...inFolder(".claude", "settings.json CLAUDE.md agents commands hooks output-styles plugins rules skills"),
      ],
      providerFiles: [".claude/settings.json"],
      logins: [".claude/.credentials.json"],
      histories: [".claude/projects"],
      confinedMode: "acceptEdits",
    },
    codex: {
      hosts: OPENAI,
      optionalHosts: ["ab.chatgpt.com", ...GITHUB],
      state: [".codex"],
      settings: inFolder(".codex", "config.toml .env AGENTS.md hooks.json prompts rules skills"),
      providerFiles: inFolder(".codex", "config.toml .env"),
      logins: [".codex/auth.json"],
      histories: [".codex/sessions"],
      confinedMode: "agent-full-access",
    },
    gemini: {
      hosts: GOOGLE,
      optionalHosts: ["play.googleapis.com", NPM],
      state: [".gemini"],
      settings: inFolder(
        ".gemini",
        "settings.json .env GEMINI.md google_accounts.json trustedFolders.json commands extensions policies skills",
      ),
      providerFiles: [".gemini/.env"],
      logins: inFolder(".gemini", "oauth_creds.json gemini-credentials.json"),
      histories: [".gemini/tmp"],
      confinedEnv: { GEMINI_SANDBOX: "false" },
    },
    opencode: {
      hosts: ["opencode.ai", "models.opencode.ai", "models.dev", "openrouter.ai", ...ANTHROPIC, ...OPENAI, ...GOOGLE],
      optionalHosts: [NPM, ...GITHUB],
      state: [".local/share/opencode", ".local/state/opencode", ".config/opencode", ".cache/opencode"],
      settings: [".config/opencode", ".local/state/opencode/model.json", ".cache/opencode/models.json"],
      providerFiles: inFolder(".config/opencode", "opencode.json opencode.jsonc config.json"),
      logins: [".local/share/opencode/auth.json"],
      histories: OPENCODE_DATABASE,
      databases: OPENCODE_DATABASE,
    },
    droid: {
      hosts: ["*.factory.ai", "api.workos.com"],
      state: [".factory"],
      settings: inFolder(".factory", "settings.json config.json mcp.json AGENTS.md commands droids skills"),
      providerFiles: inFolder(".factory", "settings.json config.json"),
      logins: inFolder(".factory", "auth.json auth.encrypted auth.v2.file auth.v2.key"),
      histories: [".factory/sessions"],
    },
    cursor: {
      hosts: ["*.cursor.sh"],
      state: [".cursor", ".config/cursor"],
      settings: inFolder(".cursor", "cli-config.json mcp.json rules"),
      providerFiles: [],
      logins: [".config/cursor/auth.json"],
    },
    copilot: {
      hosts: ["*.githubcopilot.com", "api.github.com"],
      state: [".copilot"],
      settings: inFolder(".copilot", "config.json settings.json mcp-config.json agents skills"),
      providerFiles: [],
      logins: [],
    },
    qwen: {
      hosts: ["chat.qwen.ai", "portal.qwen.ai", "dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"],
      state: [".qwen"],
      settings: inFolder(".qwen", "settings.json .env QWEN.md agents commands skills"),
      providerFiles: inFolder(".qwen", "settings.json .env"),
      logins: [".qwen/oauth_creds.json"],
    },
    kimi: {
      hosts: ["api.kimi.com", "auth.kimi.com", "api.moonshot.ai", "api.moonshot.cn"],
      state: [".kimi"],
      settings: inFolder(".kimi", "config.toml mcp.json"),
      providerFiles: [".kimi/config.toml"],
      logins: [".kimi/credentials/kimi-code.json"],
    },
    goose: {
      hosts: ["openrouter.ai", ...ANTHROPIC, ...OPENAI, ...GOOGLE],
      state: [".config/goose", ".local/share/goose", ".local/state/goose"],
      settings: [".config/goose"],
      providerFiles: [".config/goose/config.yaml"],
      logins: [],
    },
  }),
);
