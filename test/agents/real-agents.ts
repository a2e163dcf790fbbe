const KEY = "dummy-key-for-a-scripted-model";

/** What points a real agent at the scripted model. Nothing here makes it ask before a command: that is Bobbin's job. */
export interface RealAgent {
  id: string;
  /** Its entry in `acp.agents`. */
  config: { args?: string[]; env: Record<string, string> };
  /** Files for its scratch HOME. */
  files: Record<string, string>;
}

function codexFiles(modelUrl: string, login: string): RealAgent["files"] {
  const lines = [
    'model = "scripted"',
    'model_provider = "scripted"',
    "[model_providers.scripted]",
    'name = "Scripted"',
    `base_url = "${modelUrl}/v1"`,
    'wire_api = "responses"',
    login,
  ];
  return { ".codex/config.toml": lines.join("\n") };
}

/** Those that use a key only after `authenticate`, with nothing in their HOME that says how to log in. */
export function agentsWithOnlyAKey(modelUrl: string): RealAgent[] {
  const codex = {
    id: "codex",
    config: { env: { OPENAI_API_KEY: KEY, NO_BROWSER: "1" } },
    files: codexFiles(modelUrl, "requires_openai_auth = true"),
  };
  const gemini = realAgents(modelUrl).filter(({ id }) => id === "gemini");
  return [codex, ...gemini.map((agent) => ({ ...agent, files: {} }))];
}

export function realAgents(modelUrl: string): RealAgent[] {
  return [
    {
      id: "claude",
      config: {
        env: {
          ANTHROPIC_API_KEY: KEY,
          ANTHROPIC_BASE_URL: modelUrl,
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
          ENABLE_TOOL_SEARCH: "false",
        },
      },
      files: {},
    },
    {
      id: "codex",
      config: { env: { SCRIPTED_KEY: KEY, NO_BROWSER: "1" } },
      files: codexFiles(modelUrl, 'env_key = "SCRIPTED_KEY"'),
    },
    {
      id: "gemini",
      config: {
        args: ["--acp", "-m", "gemini-2.5-flash"],
        env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_CLI_TRUST_WORKSPACE: "true" },
      },
      files: { ".gemini/settings.json": JSON.stringify({ security: { auth: { selectedType: "gemini-api-key" } } }) },
    },
    {
      id: "opencode",
      config: {
        env: {
          OPENCODE_CONFIG_CONTENT: JSON.stringify({
            provider: {
              scripted: {
                npm: "@ai-sdk/openai-compatible",
                options: { baseURL: `${modelUrl}/v1`, apiKey: KEY },
                models: { scripted: { name: "Scripted" } },
              },
            },
            model: "scripted/scripted",
          }),
          OPENCODE_DISABLE_MODELS_FETCH: "1",
          OPENCODE_DISABLE_AUTOUPDATE: "1",
        },
      },
      files: {},
    },
    {
      id: "droid",
      config: { env: { FACTORY_API_KEY: KEY } },
      files: {
        ".factory/settings.json": JSON.stringify({
          customModels: [
            {
              id: "custom:scripted",
              model: "scripted",
              displayName: "Scripted",
              baseUrl: `${modelUrl}/v1`,
              apiKey: KEY,
              provider: "generic-chat-completion-api",
            },
          ],
          sessionDefaultSettings: { model: "custom:scripted" },
        }),
      },
    },
  ];
}
