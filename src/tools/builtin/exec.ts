import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import type { LimitScope } from "../../workspace/limits/watched.ts";
import { Command, type CommandLimits } from "../../workspace/processes/command.ts";
import { shellSpec } from "../../workspace/programs/shell.ts";
import { type Confinement, startFailureIn } from "../../workspace/sandbox/sandbox.ts";
import { EXEC } from "../spawn-traits.ts";
import { defineTool, type ToolContext, type ToolOutput } from "../tool.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;
const FOREGROUND: CommandLimits = { keptChars: 500_000, maxOutputBytes: 16 * 2 ** 20 };
const BACKGROUND: CommandLimits = { keptChars: 50_000, maxOutputBytes: 256 * 2 ** 20 };

export const execTool = defineTool({
  ...EXEC,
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
  command: ({ command, background }, { settings }) => ({
    line: command,
    title: `Run a command${background ? " in the background" : ""}`,
    ask: settings.config.tools.exec.ask,
  }),
  async run({ command, timeout, background }, context) {
    if (!background) return runToEnd(command, (timeout || DEFAULT_TIMEOUT_SECONDS) * SECOND, context);
    const limits = { ...BACKGROUND, timeoutMs: timeout && timeout * SECOND };
    const { id } = await context.processes.background.add(context.turn.session.key, command, () =>
      startCommand(command, "background", limits, context),
    );
    return { text: `Started in the background with id ${id}.` };
  },
});

/** Starts a shell line as the session, in its sandbox if it has one. */
export async function startCommand(
  line: string,
  kind: LimitScope["kind"],
  limits: CommandLimits,
  context: ToolContext,
  access: Pick<Confinement, "read" | "write" | "isUnwanted"> = {},
): Promise<Command> {
  const { settings, workspace, turn, processes } = context;
  const { key: owner, worktree } = turn.session;
  const confinement = {
    owner,
    session: turn.session,
    workspace,
    worktree,
    isReadOnly: turn.session.planning !== undefined,
    rules: context.agent.sandbox,
    hosts: context.turn.session.confinement?.network,
    notify: (text: string) => turn.notify(text),
    ...access,
  };
  const confined = context.sandboxed ? await processes.sandbox.confineShell(line, workspace, confinement) : undefined;
  try {
    turn.signal.throwIfAborted();
    const scope = { session: turn.session, workspace, kind };
    const child = await processes.spawn(owner, confined?.spec ?? shellSpec(settings, line, workspace), { scope });
    return new Command(child, context.clock, limits, confined?.tidy);
  } catch (error) {
    await confined?.tidy();
    throw error;
  }
}

async function runToEnd(line: string, timeoutMs: number, context: ToolContext): Promise<ToolOutput> {
  const { signal } = context.turn;
  const command = await startCommand(line, "foreground", { ...FOREGROUND, timeoutMs }, context);
  const { failed, summary } = await command.runToEnd(signal);

  const output = command.output.since(0).trimEnd();
  if (!failed) return { text: output || "(no output)" };
  const startFailure = context.sandboxed ? startFailureIn(output) : undefined;
  if (startFailure) throw startFailure;
  return { text: `${output}${output && "\n"}[${summary}]`, failed };
}
