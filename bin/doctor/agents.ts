import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { SECOND, systemClock } from "../../src/base/clock.ts";
import { messageOf } from "../../src/base/errors.ts";
import { createLogger } from "../../src/base/log.ts";
import { quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import { BUILT_IN } from "../../src/runtimes/acp/built-in.ts";
import { installedHarnesses } from "../../src/runtimes/acp/harnesses.ts";
import { AcpRuntime } from "../../src/runtimes/acp/runtime.ts";
import { tryPrompt } from "../../src/runtimes/acp/trial-prompt.ts";
import { Processes } from "../../src/workspace/processes/processes.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { type Findings, fail, failureOf, ok, skip, warn } from "./finding.ts";

/** Starts each agent and opens a session. Only a live check prompts it, or fails for one that the config does not name. */
export async function* checkAgents(settings: Settings, hasModel: boolean, isLive: boolean): Findings {
  const { enabled, agents, defaultAgent } = settings.config.acp;
  const named = enabled ? [...Object.keys(agents), ...(defaultAgent ? [defaultAgent] : [])] : [];
  const ids = new Set([...installedHarnesses(settings), ...named]);
  if (!enabled) yield skip("acp.enabled is false.");
  else if (ids.size === 0) yield skip("None is installed. To add one: `npm install -g opencode-ai`, for example.");

  // Where the sandbox cannot start, which has a finding of its own, they are tried as Run unconfined would run them.
  const { config } = settings;
  const isConfinable = config.acp.sandbox !== undefined || ids.size === 0 || !(await sandboxProblem(settings));
  const probing = isConfinable
    ? settings
    : { ...settings, config: { ...config, acp: { ...config.acp, sandbox: false } } };

  // The probes' folder and process records stay out of the data folder, which a running bot owns.
  const scratch = await mkdtemp(join(tmpdir(), "bobbin-doctor-"));
  const log = await createLogger(settings, process.stderr);
  const processes = new Processes({ ...settings, dataDir: join(scratch, "data") }, log);
  const folder = join(scratch, "work");
  await mkdir(folder);
  const deps = { settings: probing, clock: systemClock, log, processes, readBlob: async () => undefined };
  const runtime = new AcpRuntime(deps);
  let hasAgent = false;
  try {
    for (const id of ids) {
      yield* checkNode(settings, id);
      const diagnosis = await runtime.diagnose(id, folder);
      hasAgent ||= diagnosis.ok;
      if (diagnosis.ok) yield ok(`${quote(id)}: ${diagnosis.text}`);
      else yield (isLive || named.includes(id) ? fail : warn)(diagnosis.text);
      if (isLive && diagnosis.ok) {
        yield await tryPrompt(deps, id, folder).then(() => ok(`${quote(id)} answers a prompt.`), failureOf);
      }
    }
  } finally {
    await runtime.close();
    await processes.close();
    await rm(scratch, { recursive: true, force: true });
  }
  if (!hasModel && !hasAgent) yield fail("Nothing can answer yet: Bobbin needs a working model or coding agent.");
}

/** An agent from npm runs on the first `node` on its PATH, which need not be the bot's. */
async function* checkNode(settings: Settings, id: string): Findings {
  const { oldestNode, install } = BUILT_IN.get(id) ?? {};
  const own = settings.config.acp.agents[id];
  const node = findOnPath("node", { ...settings, variables: { ...settings.variables, ...own?.env } });
  if (!oldestNode || !node || own?.command) return;
  const { PATH, HOME } = settings.variables;
  try {
    const { stdout } = await promisify(execFile)(node, ["--version"], { env: { PATH, HOME }, timeout: 30 * SECOND });
    if (Number.parseInt(stdout.slice(1), 10) >= oldestNode) return;
    yield warn(
      `${quote(id)} needs Node ${oldestNode} or later, and ${quote(node)} is ${quote(stdout.trim())}. On that, npm installs an old release or one that crashes. Upgrade Node, then run \`${install}\` again.`,
    );
  } catch (error) {
    yield warn(`${quote(id)} needs Node ${oldestNode} or later, and ${quote(node)} fails: ${quote(messageOf(error))}.`);
  }
}
