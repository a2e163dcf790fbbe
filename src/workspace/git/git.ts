import { Refusal } from "../../base/errors.ts";
import { hideUrlLogins } from "../../base/secrets.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { exists } from "../files/files.ts";
import { findOnPath } from "../programs/find-program.ts";
import { type Finished, type RunOptions, runProgram } from "../programs/run-program.ts";

type Variables = Record<string, string>;

const INERT: [string, string][] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["core.quotePath", "false"],
  ["core.splitIndex", "false"],
  ["submodule.recurse", "false"],
];

/** Git for a repository that an agent has worked in. It runs outside the sandbox, so it starts no program named there. */
export class Git {
  readonly #settings: Settings;
  readonly #program: string;
  readonly #cwd: string;
  readonly #env: Variables;

  private constructor(settings: Settings, program: string, cwd: string, env: Variables, config: [string, string][]) {
    this.#settings = settings;
    this.#program = program;
    this.#cwd = cwd;
    this.#env = {
      // A partial clone would fetch what it lacks, through a command that its config names.
      GIT_ALLOW_PROTOCOL: "none",
      ...env,
      ...Object.fromEntries(
        config.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
      GIT_CONFIG_COUNT: String(config.length),

      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
    };
  }

  static async open(settings: Settings, cwd: string, env: Variables = {}): Promise<Git> {
    const program = findOnPath("git", settings);
    if (!program) throw new Refusal("Worktrees need git, which is not on Bobbin's PATH. Install git 2.31 or later.");
    if (!(await exists(cwd))) throw new Refusal(`The folder ${quote(cwd)} does not exist.`);
    const plain = new Git(settings, program, cwd, env, INERT);
    const { stdout } = await plain.attempt([
      "config",
      "-z",
      "--show-scope",
      "--name-only",
      "--get-regexp",
      "^filter\\.",
    ]);
    // The operator's global filters, such as Git LFS, stay.
    const filters = [...stdout.matchAll(/(?:local|worktree)\0(filter\.[^\0]*)\0/g)];
    return new Git(settings, program, cwd, env, [
      ...INERT,
      ...filters.map(([, key = ""]): [string, string] => [key, ""]),
    ]);
  }

  async attempt(args: string[], options?: RunOptions): Promise<Finished> {
    const spec = { command: this.#program, args, cwd: this.#cwd, env: this.#env };
    const finished = await runProgram(this.#settings, spec, options);
    // Git leaves a password out of its errors, but not a token that stands in the user's place.
    return { ...finished, stderr: hideUrlLogins(finished.stderr) };
  }

  /** Output past `maxBytes` is cut. Any other failure is a refusal. */
  async bounded(args: string[], options?: RunOptions): Promise<Finished> {
    const finished = await this.attempt(args, options);
    if (finished.code === 0 || finished.truncated) return finished;
    throw new Refusal(`git ${args[0]} failed in ${quote(this.#cwd)}: ${quote(finished.stderr)}`);
  }

  /** The whole output. File names and content need not be UTF-8. */
  async bytes(args: string[], input?: RunOptions["input"]): Promise<Buffer> {
    const { bytes, truncated } = await this.bounded(args, { input });
    if (truncated) throw new Refusal(`git ${args[0]} lists too many files in ${quote(this.#cwd)}.`);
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
