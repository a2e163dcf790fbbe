/** The folders of `src/`, lowest first. Each may import only those before it. `npm run generate` tells the linter. */
export const LAYERS = [
  ...["base", "domain", "config", "proxy", "store", "transport", "workspace", "tools", "runtimes", "host"],
  ...["sessions", "features", "tasks", "operations", "discord"],
];

interface Ban {
  group: string[];
  message: string;
}

/** Libraries that only some folders may know. */
const LIBRARIES: (Ban & { homes: string[] })[] = [
  {
    homes: ["src/discord", "commands"],
    group: ["discord.js", "@discordjs/**", "discord-api-types/**"],
    message: "Only src/discord/ and commands/ know Discord.",
  },
  {
    homes: ["src/runtimes"],
    group: ["@ai-sdk/**", "@agentclientprotocol/**"],
    message: "Only src/runtimes/ knows a model or agent SDK.",
  },
  {
    homes: ["src/store", "src/store/postgres"],
    group: ["keyv", "@keyv/**"],
    message: "Only src/store/ knows tables and keys.",
  },
  {
    homes: ["src/store/postgres", "src/transport/postgres"],
    group: ["pg", "pg-boss", "@keyv/postgres", "**/postgres/**"],
    message: "Only the two postgres/ folders know PostgreSQL, and only bin/ loads them.",
  },
];

function overrideFor(folder: string, above: string[]): object {
  const layers: Ban = {
    group: above.map((name) => `**/${name}/**`),
    message: `${folder}/ imports only the layers below it: see scripts/layers.ts. Declare an interface, and be handed it.`,
  };
  const libraries = LIBRARIES.filter(({ homes }) => !homes.includes(folder)).map(({ group, message }) => ({
    group,
    message,
  }));
  const noRestrictedImports = { level: "error", options: { patterns: [layers, ...libraries] } };
  return { includes: [`${folder}/**`], linter: { rules: { style: { noRestrictedImports } } } };
}

/** The part of the linter's config that holds the layers. Of two overrides for one file, the later wins. */
export function layerRules(): object {
  const above = (layer: string): string[] => [
    ...LAYERS.slice(LAYERS.indexOf(layer) + 1),
    "commands",
    "bin",
    "playground",
  ];
  return {
    overrides: [
      ...LAYERS.map((layer) => overrideFor(`src/${layer}`, above(layer))),
      ...["store", "transport"].map((layer) => overrideFor(`src/${layer}/postgres`, above(layer))),
      overrideFor("commands", ["bin", "playground"]),
    ],
  };
}
