import { z } from "zod";
import { flag, httpUrl, integer, text, word } from "./values.ts";

const texts = z.record(z.string(), z.string()).default({});

const server = z
  .strictObject({
    type: word(["stdio", "http", "streamable-http", "sse"])
      .optional()
      .describe("How it is reached. Unset: stdio for a command, http for a url."),
    command: text.optional().describe("The program of a local server."),
    args: z.array(z.string()).default([]).describe("Its arguments."),
    env: texts.describe("Variables to pass to it, such as its API key."),
    cwd: text.optional().describe("The folder that it runs in. Unset: the config file's."),
    url: httpUrl.optional().describe("The address of a remote server."),
    headers: texts.describe("Sent with each request to it."),
    trustReadOnly: flag.default(false).describe("The tools that it marks as read-only run unasked."),
    timeoutSeconds: integer(1, 86_400).default(300).describe("How long one call may take."),
  })
  .check(({ value, issues }) => {
    const { type, command, url } = value;
    const refuse = (message: string): void => void issues.push({ code: "custom", message, input: value });
    if (!command === !url) refuse("needs either a command or a url");
    else if (type && (type === "stdio") !== Boolean(command))
      refuse(`has the type "${type}", which needs a ${command ? "url" : "command"}`);
  });

export type McpServerConfig = z.output<typeof server>;

/** How the names of a server's tools start. Its own part holds no `__`, so no two servers' tools share a name. */
export function toolPrefixOf(serverName: string): string {
  return `mcp__${serverName.match(/[a-z\d-]+/gi)?.join("_")}__`;
}

const serverName = z
  .string({ error: "must have names of up to 32 characters, each with a letter or a digit" })
  .max(32)
  .regex(/[a-z\d]/i);

export const mcp = z.strictObject({
  servers: z
    .record(serverName, server)
    .check(({ value, issues }) => {
      const names = Object.keys(value);
      const prefixes = names.map((name) => toolPrefixOf(name).toLowerCase());
      for (const [index, name] of names.entries()) {
        const twin = names[prefixes.indexOf(prefixes[index] ?? "")];
        if (twin === name) continue;
        const message = `would give its tools the same names as "${twin}". Rename one of them`;
        issues.push({ code: "custom", path: [name], message, input: value });
      }
    })
    .default({})
    .describe("MCP servers by name, each as a .mcp.json has it."),
});

const CREDENTIAL = /key|token|secret|password|credential|auth(?!or\b|or_)|cookie|(^|_)pat$/i;

/** What a server's entry holds that must not be shown: by the name that it goes under, or as an address's password. */
export function mcpSecrets(config: McpServerConfig, variables: Record<string, string | undefined>): string[] {
  const { env, headers, args, url = "" } = config;
  const written = [...Object.values(env), ...Object.values(headers), ...args, url];
  const named = [
    ...Object.entries(env),
    ...Object.entries(headers),
    ...(url ? new URL(url).searchParams : []),
    ...Object.entries(variables).filter(([, value]) => value && written.some((each) => each.includes(value))),
  ];
  return [
    ...named.flatMap(([name, value = ""]) => (CREDENTIAL.test(name) ? value.replace(/^(Bearer|Basic) +/i, "") : [])),
    ...written.flatMap((each) => /\/\/[^:/]*:([^@/]+)@/.exec(each)?.[1] ?? []),
  ];
}
