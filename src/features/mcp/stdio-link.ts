import { existsSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { SECOND, systemClock } from "../../base/clock.ts";
import { messageOf, Refusal } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { quote, tail } from "../../base/text.ts";
import { within } from "../../base/waiting.ts";
import type { McpServerConfig } from "../../config/mcp.ts";
import { resolveFolder } from "../../config/settings.ts";
import { MalformedOutput, messagesOf } from "../../workspace/processes/json-rpc-lines.ts";
import type { Child } from "../../workspace/processes/processes.ts";
import { findOnPath } from "../../workspace/programs/find-program.ts";
import type { Link, OnBroken, ServerDeps } from "./link.ts";

const STDERR_KEPT = 2000;
/** A pipe's worth of error output is read this often, which holds a flood back. */
const STDERR_PAUSE_MS = 10;
const MOST_UNREAD_BYTES = 32 * 2 ** 20;

/** The SDK's own transport would start the process itself, and leave its descendants behind. */
export async function stdioLink(
  deps: ServerDeps,
  name: string,
  config: McpServerConfig,
  onBroken: OnBroken,
): Promise<Link> {
  const { settings, log } = deps;
  const child = await start(deps, name, config);
  const { stdin, stdout, stderr } = child.process;
  let lastOutput = "";

  async function keepLastOutput(): Promise<void> {
    for await (const text of stderr.setEncoding("utf8")) {
      lastOutput = tail(lastOutput + text, STDERR_KEPT);
      await pause(STDERR_PAUSE_MS);
    }
  }
  const stderrRead = keepLastOutput();
  inBackground(log, "reading an MCP server's error output", stderrRead);

  /** Returns why there is no more to read. */
  async function read(): Promise<string> {
    const onJunk = (line: string): void => {
      lastOutput = tail(line, STDERR_KEPT);
    };
    try {
      for await (const message of messagesOf<JSONRPCMessage>(stdout, "MCP", { onJunk })) transport.onmessage?.(message);
    } catch (error) {
      if (!(error instanceof MalformedOutput))
        log.warn({ err: error, server: name }, "An MCP server's output broke off");
      return `${messageOf(error)}, and was ended.`;
    }
    await within(systemClock, SECOND, Promise.allSettled([child.exited, stderrRead]));
    const { exitCode, signalCode } = child.process;
    const exit = signalCode
      ? `was killed by ${signalCode}`
      : exitCode === null
        ? "closed its output"
        : `exited with code ${exitCode}`;
    // Hidden before it is cut, or half a key could be left.
    const words = settings.secrets.hide(stripVTControlCharacters(lastOutput)).trim();
    return `${exit}.${words ? ` Its last output: ${quote(tail(words, 300))}.` : ""}`;
  }

  const transport: Transport = {
    start: async () => inBackground(log, "reading from an MCP server", read().then(onBroken)),
    async send(message) {
      if (stdin.writableLength > MOST_UNREAD_BYTES) onBroken("stopped reading its input, and was ended.");
      else stdin.write(`${JSON.stringify(message)}\n`);
    },
    close: async () => transport.onclose?.(),
  };

  return {
    transport,
    explain: (error) => `failed: ${quote(messageOf(error))}.`,
    async close() {
      stdin.end();
      await child.end();
    },
  };
}

function start({ settings, processes }: ServerDeps, name: string, config: McpServerConfig): Promise<Child> {
  const { command = "", args, env } = config;
  const cwd = resolveFolder(settings, config.cwd ?? ".");
  const refuse = (what: string, fix: string, key: string): Refusal =>
    new Refusal(
      `The MCP server ${quote(name)} cannot start: there is no ${what}. ${fix} it, or change its \`${key}\`.`,
    );
  if (!existsSync(cwd)) throw refuse(`folder ${quote(cwd)}`, "Create", "cwd");
  const typed = command.startsWith(".") ? `${cwd}/${command}` : command;
  const program = findOnPath(typed, { ...settings, variables: { ...settings.variables, ...env } });
  if (!program) throw refuse(`program ${quote(command)}`, "Install", "command");
  return processes.spawn(`mcp:${name}`, { command: program, args, cwd, env });
}
