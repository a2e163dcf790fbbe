import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { FilesystemPathEntry, SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { messageOf, Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { removeTree } from "../files/files.ts";
import { realWorkspace } from "../files/paths.ts";
import { makeScratchFolder, TEMPORARY } from "../files/scratch.ts";
import { findOnPath } from "../processes/find-program.ts";
import { runProgram } from "../processes/run-program.ts";
import { shellSpec } from "../processes/shell.ts";
import { type SandboxRules, sandboxRules } from "./sandbox-rules.ts";

/**
 * The library is a singleton that hands its process's environment to its helpers, and takes rules from its working
 * folder. So it gets a short-lived process of its own. It is never initialized: that would only start the proxies
 * through which a command reaches the network.
 */
const WRAPPER = `
  import { json } from "node:stream/consumers";
  const { library, command, config } = await json(process.stdin);
  const { SandboxManager } = await import(library);
  await SandboxManager.wrapWithSandbox(command, "bash", config).then(
    // Where ripgrep is missing, the library leaves a timer running.
    (line) => process.stdout.write(line, () => process.exit()),
    (error) => { console.error(error.message); process.exitCode = 1; },
  );`;

/** Small, and in no workspace: the library searches its working folder, and would leave stand-in files in it. */
const WRAPPER_FOLDER = "/dev";

/** The command travels in a variable, since quoting it three times over could outgrow a command line. */
const RUN_COMMAND = 'exec bash -c "$BOBBIN_COMMAND"';

export interface SandboxedCommand {
  /** A shell line that runs the command in the sandbox, given `env`. */
  line: string;
  env: Record<string, string>;
  /** Call it once the command has ended. */
  tidy(): Promise<void>;
}

/** Refuses where the sandbox cannot start. */
export async function sandboxCommand(
  settings: Settings,
  command: string,
  workspace: string,
  worktree?: Worktree,
): Promise<SandboxedCommand> {
  const missing = missingRequirement(settings);
  if (missing) throw cannotStart(missing);
  const root = await realWorkspace(settings, worktree?.path ?? workspace);
  const rules = await sandboxRules(settings, root, worktree);
  return {
    line: await wrap(settings, rules),
    env: { BOBBIN_COMMAND: command, TMPDIR: await makeScratchFolder(root, TEMPORARY) },
    async tidy() {
      for (const file of rules.removeAfter) await removeTree(file);
    },
  };
}

/** The refusal for a sandboxed command whose output is only the sandbox's own complaint. */
export function startFailureIn(output: string): Refusal | undefined {
  return /^(bwrap|apply-seccomp|sandbox-exec): /.test(output) ? cannotStart(explainFailure(output)) : undefined;
}

/** Why the sandbox cannot start, and the fix. It tries a real command. */
export async function sandboxProblem(settings: Settings): Promise<string | undefined> {
  const missing = missingRequirement(settings);
  if (missing) return missing;
  try {
    const line = await wrap(settings, { allowWrite: [], denyWrite: [], allowRead: [], denyRead: [], removeAfter: [] });
    const trial = await runProgram(settings, shellSpec(settings, line, "/", { BOBBIN_COMMAND: "true" }));
    return trial.code === 0 ? undefined : explainFailure(trial.stdout);
  } catch (error) {
    return messageOf(error);
  }
}

async function wrap(settings: Settings, rules: SandboxRules): Promise<string> {
  const entry = createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime");
  const literal = (paths: string[]): FilesystemPathEntry[] => paths.map((path) => ({ path, literal: true }));
  const config: Partial<SandboxRuntimeConfig> = {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: {
      allowWrite: literal(rules.allowWrite),
      denyWrite: literal(rules.denyWrite),
      denyRead: literal(rules.denyRead),
      // The library's seccomp program runs inside, and Bobbin may be installed in a hidden workspace.
      allowRead: literal([...rules.allowRead, join(entry, "../../vendor")]),
    },
  };
  const { code, stdout, stderr } = await runProgram(
    settings,
    { command: process.execPath, args: ["--input-type=module", "--eval", WRAPPER], cwd: WRAPPER_FOLDER },
    { input: JSON.stringify({ library: pathToFileURL(entry).href, command: RUN_COMMAND, config }) },
  );
  if (code !== 0 || !stdout) throw cannotStart(`${quote(stderr)}. Run \`bobbin doctor\`.`);
  return stdout;
}

function missingRequirement(settings: Settings): string | undefined {
  if (process.platform !== "linux" && process.platform !== "darwin") return "The sandbox needs Linux or macOS.";
  if (process.platform === "linux" && !findOnPath("bwrap", settings)) {
    return "bubblewrap (bwrap) is not on Bobbin's PATH. Install it, for example with `apt install bubblewrap`.";
  }
  const absent = ["bash", "which"].find((program) => !findOnPath(program, settings));
  return absent && `${absent} is not on Bobbin's PATH. Install it.`;
}

function explainFailure(complaint: string): string {
  return `${quote(complaint)}. On Linux it needs unprivileged user namespaces, which a container's or AppArmor's profile may have to allow.`;
}

function cannotStart(cause: string): Refusal {
  return new Refusal(`The sandbox cannot start, so the command did not run: ${cause}`);
}
