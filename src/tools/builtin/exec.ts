import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { Command, type CommandLimits } from "../../workspace/processes/command.ts";
import { shellSpec } from "../../workspace/processes/shell.ts";
import { sandboxCommand, startFailureIn } from "../../workspace/sandbox/sandbox.ts";
import { defineTool, type ToolContext, type ToolOutput } from "../tool.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;
const FOREGROUND: CommandLimits = { keptChars: 500_000, maxOutputBytes: 16 * 2 ** 20 };
const BACKGROUND: CommandLimits = { keptChars: 50_000, maxOutputBytes: 256 * 2 ** 20 };

export const execTool = defineTool({
  name: "exec",
  description: "Run a bash command in the workspace. What it starts ends with it: use background for servers.",
  input: z.object({
    command: z.string().min(1),
    timeout: z
      .number()
      .min(0)
      .optional()
      .describe(`Seconds; default ${DEFAULT_TIMEOUT_SECONDS}, none in the background`),
    background: z.boolean().optional().describe("Return at once with an id for the process tool"),
  }),
  subject: ({ command }) => command,
  approval({ command, background }, { settings, sandboxed, turn }) {
    const { ask } = settings.config.tools.exec;
    if (ask === "off" || (ask === "unsandboxed" && sandboxed) || turn.session.execAllowed) return undefined;
    const title = `Run a command${background ? " in the background" : ""}`;
    return { kind: "approval", title, detail: command, language: "sh", offersSession: true };
  },
  async run({ command, timeout, background }, context) {
    if (!background) return runToEnd(command, (timeout || DEFAULT_TIMEOUT_SECONDS) * SECOND, context);
    const limits = { ...BACKGROUND, timeoutMs: timeout && timeout * SECOND };
    const { id } = await context.processes.background.add(context.turn.session.key, command, () =>
      start(command, limits, context),
    );
    return { text: `Started in the background with id ${id}.` };
  },
});

async function start(line: string, limits: CommandLimits, context: ToolContext): Promise<Command> {
  const { settings, workspace, turn } = context;
  const sandbox = context.sandboxed
    ? await sandboxCommand(settings, line, workspace, turn.session.worktree)
    : undefined;
  turn.signal.throwIfAborted();
  const spec = shellSpec(settings, sandbox?.line ?? line, workspace, sandbox?.env);
  return new Command(await context.processes.spawn(turn.session.key, spec), context.clock, limits, sandbox?.tidy);
}

async function runToEnd(line: string, timeoutMs: number, context: ToolContext): Promise<ToolOutput> {
  const { signal } = context.turn;
  const command = await start(line, { ...FOREGROUND, timeoutMs }, context);
  command.closeInput();
  const stop = (): void => command.stop("stopped");
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  const { failed, summary } = await command.ended.finally(() => signal.removeEventListener("abort", stop));
  signal.throwIfAborted();

  const output = command.output.since(0).trimEnd();
  if (!failed) return { text: output || "(no output)" };
  const startFailure = context.sandboxed ? startFailureIn(output) : undefined;
  if (startFailure) throw startFailure;
  return { text: `${output}${output && "\n"}[${summary}]`, failed };
}
