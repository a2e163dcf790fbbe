import { type Environment, environmentSchema } from "../src/config/environment.ts";

interface Variable {
  about: string;
  /** Where the schema has no default, or one that depends on the machine. */
  example?: string;
  /** The example file leaves it open to fill in; the others are commented out. */
  isPrimary?: boolean;
}

const keyOf = (provider: string): Variable => ({ about: `The key of the provider \`${provider}\`.`, isPrimary: true });

/** Typed so that a new variable cannot go undocumented. */
const VARIABLES: Record<keyof Environment, Variable> = {
  DISCORD_TOKEN: { about: "The bot's token, from the Developer Portal (Bot > Reset Token).", isPrimary: true },
  ANTHROPIC_API_KEY: keyOf("anthropic"),
  OPENAI_API_KEY: keyOf("openai"),
  GEMINI_API_KEY: keyOf("google"),
  OPENROUTER_API_KEY: keyOf("openrouter"),
  BOBBIN_CONFIG: {
    about: "The config file. Unset: `./bobbin.json5`, which need not exist.",
    example: "./bobbin.json5",
  },
  BOBBIN_DATA_DIR: { about: "The folder for the database, the default workspaces and the worktrees." },
  DISCORD_API_URL: { about: "Discord's REST address without the version, for a relay or a stand-in." },
  HTTPS_PROXY: {
    about: "The HTTP proxy for Discord (REST, gateway and files) and for models. `web_fetch` never uses one.",
    example: "http://user:password@proxy.example:3128",
  },
  HTTP_PROXY: { about: "The same, for `http://` addresses.", example: "http://proxy.example:3128" },
  NO_PROXY: {
    about: "What is reached directly: names with their subdomains, IP addresses or ranges, or `*`. Loopback always is.",
    example: "corp.example,10.0.0.0/8",
  },
  DATABASE_URL: {
    about: "PostgreSQL, to run sessions on several machines. Unset: SQLite in the data folder.",
    example: "postgres://bobbin:password@localhost/bobbin",
  },
  BOBBIN_WORKER: { about: "This worker's name, with `DATABASE_URL`. Unset: the host name.", example: "worker-1" },
  BOBBIN_HTTP_PORT: { about: "Replaces `http.port`, for processes that share a config.", example: "9464" },
  LOG_LEVEL: { about: "One of `trace`, `debug`, `info`, `warn`, `error`, `fatal` and `silent`." },
};

export function documentedVariables(): (Variable & { name: string; fallback?: string })[] {
  const defaults: Record<string, string | undefined> = environmentSchema.parse({});
  return Object.entries(VARIABLES).map(([name, variable]) => ({
    ...variable,
    name,
    fallback: variable.example ? undefined : defaults[name],
  }));
}
