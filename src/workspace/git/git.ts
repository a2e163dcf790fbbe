import { delimiter, isAbsolute } from "node:path";
import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { hideUrlLogins } from "../../base/secrets.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { exists } from "../files/files.ts";
import { findOnPath } from "../programs/find-program.ts";
import { type Finished, type RunOptions, runProgram } from "../programs/run-program.ts";
import { type Config, FILTER_KEYS, mayRunFilters, safeFilters } from "./filters.ts";

type Variables = Record<string, string>;

const INERT: Config = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["core.quotePath", "false"],
  ["core.splitIndex", "false"],
  ["submodule.recurse", "false"],
];

const ALL_CORES: Config[number] = ["checkout.workers", "0"];

/** Where the usual five minutes do not suit. */
const TIMEOUTS_MS: Record<string, number> = { "ls-remote": MINUTE, clone: 30 * MINUTE, lfs: 30 * MINUTE };

interface GitOptions {
  env: Variables;
  config: Config;
  signal?: AbortSignal;
}

/** Git for a repository that an agent has worked in. It runs outside the sandbox, so it starts no program named there. */
export class Git {
  readonly settings: Settings;
  readonly cwd: string;
  readonly #program: string;
  readonly #options: GitOptions;
  #filters?: Promise<Config>;

  private constructor(settings: Settings, program: string, cwd: string, options: GitOptions) {
    this.settings = settings;
    this.cwd = cwd;
    this.#program = program;
    this.#options = options;
  }

  /** `signal` ends whatever command is running, with its helpers. */
  static async open(settings: Settings, cwd: string, env: Variables = {}, signal?: AbortSignal): Promise<Git> {
    const program = findOnPath("git", settings);
    if (!program) throw new Refusal("Worktrees need git, which is not on Bobbin's PATH. Install git 2.31 or later.");
    if (!(await exists(cwd))) throw new Refusal(`The folder ${quote(cwd)} does not exist.`);
    return new Git(settings, program, cwd, { env, config: [], signal });
  }

  get signal(): AbortSignal | undefined {
    return this.#options.signal;
  }

  withVariables(env: Variables): Git {
    return this.#with({ env: { ...this.#options.env, ...env } });
  }

  withConfig(config: Config): Git {
    return this.#with({ config: [...this.#options.config, ...config] });
  }

  #with(options: Partial<GitOptions>): Git {
    return new Git(this.settings, this.#program, this.cwd, { ...this.#options, ...options });
  }

  async attempt(args: string[], options?: RunOptions): Promise<Finished> {
    const config = mayRunFilters(args) ? [...INERT, ALL_CORES, ...(await this.#safeFilters())] : INERT;
    // A relative entry would let a filter's name find a program in the worktree.
    const PATH = (this.settings.variables.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
    const env = environmentOf({ PATH, ...this.#options.env }, [...config, ...this.#options.config]);
    const limits = { timeoutMs: TIMEOUTS_MS[args[0] ?? ""], signal: this.#options.signal, ...options };
    const finished = await runProgram(this.settings, { command: this.#program, args, cwd: this.cwd, env }, limits);
    // Git leaves a password out of its errors, but not a token that stands in the user's place.
    return { ...finished, stderr: hideUrlLogins(finished.stderr) };
  }

  #safeFilters(): Promise<Config> {
    this.#filters ??= this.attempt(["config", "-z", "--name-only", "--get-regexp", FILTER_KEYS]).then(({ stdout }) =>
      safeFilters(this.settings, stdout.split("\0").filter(Boolean)),
    );
    return this.#filters;
  }

  /** Output past `maxBytes` is cut. Any other failure is a refusal. */
  async bounded(args: string[], options?: RunOptions): Promise<Finished> {
    const finished = await this.attempt(args, options);
    if (finished.code === 0 || finished.truncated) return finished;
    throw new Refusal(`git ${args[0]} failed in ${quote(this.cwd)}: ${quote(finished.stderr)}`);
  }

  /** The whole output. File names and content need not be UTF-8. */
  async bytes(args: string[], input?: RunOptions["input"]): Promise<Buffer> {
    const { bytes, truncated } = await this.bounded(args, { input });
    if (truncated) throw new Refusal(`git ${args[0]} lists too many files in ${quote(this.cwd)}.`);
    return bytes;
  }

  /** The whole output as text, less its last line break. */
  async run(args: string[], input?: RunOptions["input"]): Promise<string> {
    return (await this.bytes(args, input)).toString().replace(/\n$/, "");
  }

  /** The commit that a name stands for, if any. */
  async commitOf(name: string): Promise<string | undefined> {
    const { code, stdout } = await this.attempt(["rev-parse", "--verify", "--quiet", `${name}^{commit}`]);
    return code === 0 ? stdout.trim() : undefined;
  }
}

function environmentOf(own: Variables, config: Config): Variables {
  return {
    // A partial clone would fetch what it lacks, through a command that its config names.
    GIT_ALLOW_PROTOCOL: "none",
    ...own,
    ...Object.fromEntries(
      config.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
    GIT_CONFIG_COUNT: String(config.length),
    // An HTTP remote that falls silent is given up well before the deadline.
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    GIT_HTTP_LOW_SPEED_TIME: "90",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_TERMINAL_PROMPT: "0",
    LC_ALL: "C",
  };
}
