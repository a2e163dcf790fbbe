const remove = (why: string): string => `Remove it: ${why}`;

/** What to do with a key of OpenClaw's that Bobbin has under another name, or does not need. */
export const OPENCLAW_KEYS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    "agents.entries": 'Use agents.list, with each name as an id: list: [{ id: "main" }]',
    "agents.defaults.models": remove(
      "any model of a provider can be chosen. Windows and prices go in models.providers.NAME.models",
    ),
    "models.mode": remove("models.providers always adds to the built-in providers"),
    session: "Move session.threadBindings to channels.discord.threadBindings, and remove the rest",
    bindings: "Give a channel its agent in channels.discord.guilds.ID.channels.ID.agentId",
    "channels.discord.token": "Put the token in .env, as DISCORD_TOKEN",
    "channels.discord.enabled": remove("Discord is always on"),
    gateway: remove("Bobbin has no gateway"),
    meta: remove("only OpenClaw reads it"),
    wizard: remove("only OpenClaw reads it"),
  }),
);
