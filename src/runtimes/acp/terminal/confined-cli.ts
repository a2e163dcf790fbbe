import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Logger } from "../../../base/log.ts";
import { agentOf } from "../../../config/agents.ts";
import type { Settings } from "../../../config/settings.ts";
import { childEnvironment, Processes } from "../../../workspace/processes/processes.ts";
import { confineAgent } from "../confinement/confined-agent.ts";
import { ownCliOf } from "./own-cli.ts";
import { readTicket } from "./ticket.ts";

/** Runs the agent's own CLI on this terminal, in the session's sandbox. Returns its exit code. */
export async function runConfinedCli(
  settings: Settings,
  log: Logger,
  key: string,
  moreArgs: string[],
): Promise<number> {
  const { agentId, harness, conversationId, cwd, hosts, worktree } = await readTicket(settings, key);
  const cli = ownCliOf(settings, harness, conversationId);
  const processes = new Processes(settings, log);
  const notices: string[] = [];
  try {
    const { spec, tidy } = await confineAgent(
      { settings, log, processes },
      cli,
      { command: cli.command, args: [...cli.args, ...moreArgs], cwd, env: cli.env },
      {
        owner: key,
        rules: agentOf(settings, agentId).sandbox,
        hosts,
        worktree,
        state: "kept",
        isInTerminal: true,
        notify: async (text) => void notices.push(text),
      },
    );
    const env = { ...childEnvironment(settings), ...spec.env };
    const child = spawn(spec.command, spec.args, { cwd, env, stdio: "inherit" });
    // This process must outlive the agent, to carry over its commits and a refreshed login.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
    await once(child, "exit").finally(tidy);
    return child.exitCode ?? 1;
  } finally {
    await processes.close();
    // Only now, as they would garble the agent's screen.
    for (const notice of notices) log.warn(notice);
  }
}
