import { once } from "node:events";
import { lstatSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import type { LinuxSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { z } from "zod";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { childEnvironment } from "../programs/child-environment.ts";
import { findOnPath } from "../programs/find-program.ts";
import type { Mount, SandboxRules } from "./confinement.ts";
import type { Gateway } from "./gateway.ts";
import { cannotStart } from "./start-failure.ts";

const THREAD = `
  import("node:worker_threads").then(async ({ parentPort, workerData }) => {
    // The library starts \`which\` for every command, unless Bun can tell it where the shell is.
    globalThis.Bun = { which: (path) => (path.startsWith("/") ? path : null) };
    const library = await import(workerData);
    const wrap = library.wrapCommandWithSandboxLinux ?? library.wrapCommandWithSandboxMacOS;
    parentPort.on("message", async (parameters) => {
      try {
        parentPort.postMessage({ line: await wrap(parameters) });
      } catch (error) {
        parentPort.postMessage({ problem: error.message });
      }
    });
  });`;
const answerSchema = z.union([z.object({ line: z.string() }), z.object({ problem: z.string() })]);

/** What follows the library's own mounts in its command line. */
const AFTER_MOUNTS = " --dev /dev --unshare-pid ";
/** The rest of that line: more options, a shell, and its script. */
const REST_OF_LINE = /^(.*?) -- .*? -c (.*)$/s;

export interface Launch {
  /** Runs inside on Linux, before Unix sockets are blocked. */
  prelude: string;
  /** Runs wholly confined. */
  script: string;
}

/**
 * Has sandbox-runtime write the shell line that confines a command. Its manager holds one policy for a whole process,
 * so the layer below that is used. It gets a thread of its own, since it blocks, and hands its environment to helpers.
 */
export class Wrapper {
  readonly #settings: Settings;
  readonly #requests = new KeyedMutex();
  #thread?: Worker;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async wrap({ prelude, script }: Launch, rules: SandboxRules, gateway?: Gateway): Promise<string> {
    const library = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime"));
    const common = {
      command: script,
      binShell: findOnPath("bash", this.#settings),
      needsNetworkRestriction: true,
      readConfig: {
        denyOnly: [],
        literalDenyOnly: rules.denyRead,
        // The library's seccomp program runs inside, and Bobbin may be installed in a hidden workspace.
        literalAllowWithinDeny: [
          ...rules.allowRead,
          join(library, "../vendor"),
          ...(gateway?.socket ? [gateway.socket] : []),
        ],
      },
      writeConfig: {
        allowOnly: [],
        denyWithinAllow: [],
        literalAllowOnly: rules.allowWrite,
        literalDenyWithinAllow: rules.denyWrite,
      },
    };
    if (process.platform !== "linux") {
      return this.#ask(join(library, "sandbox/macos-sandbox-utils.js"), {
        ...common,
        writeConfig: { ...common.writeConfig, allowOnly: ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"] },
        httpProxyPort: gateway?.port,
        allowLocalPorts: gateway?.localPorts.map(({ port }) => port),
      });
    }
    const line = await this.#ask(join(library, "sandbox/linux-sandbox-utils.js"), {
      ...common,
      readConfig: { ...common.readConfig, literalDenyOnly: rules.denyRead.filter(mayExist) },
      // On Linux this flag opens nothing. It stops the library from adding rules for Bobbin's own working folder.
      writeConfig: { ...common.writeConfig, allowByDefault: true },
      bwrapPath: findOnPath("bwrap", this.#settings),
    });
    return extended(line, rules.mounts, prelude);
  }

  async close(): Promise<void> {
    await this.#requests.run("thread", async () => this.#thread?.terminate());
  }

  #ask(module: string, parameters: LinuxSandboxParams | MacOSSandboxParams): Promise<string> {
    return this.#requests.run("thread", async () => {
      this.#thread ??= new Worker(THREAD, {
        eval: true,
        execArgv: [],
        env: childEnvironment(this.#settings),
        workerData: pathToFileURL(module).href,
      }).once("exit", () => {
        this.#thread = undefined;
      });
      const thread = this.#thread;
      thread.ref();
      thread.postMessage(parameters);
      const [message] = await once(thread, "message").finally(() => thread.unref());
      const answer = answerSchema.parse(message);
      if ("problem" in answer) throw cannotStart(`${quote(answer.problem)}. Run \`bobbin doctor\`.`);
      return answer.line;
    });
  }
}

/** Only what exists can be mounted over, and the library is slow to find that out. It judges the doubtful ones. */
function mayExist(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}

/** The library can only show a path at its own place, and its own relays would hold up every command. */
function extended(line: string, mounts: Mount[], prelude: string): string {
  const end = line.lastIndexOf(AFTER_MOUNTS);
  const [, options, script] = REST_OF_LINE.exec(line.slice(end)) ?? [];
  if (end < 0 || !script) throw cannotStart("sandbox-runtime is not the version that Bobbin needs. Run `npm ci`.");
  const words = mounts.map(
    ({ source, target, writable }) => ` ${writable ? "--bind" : "--ro-bind"} ${shellWord(source)} ${shellWord(target)}`,
  );
  return `${line.slice(0, end)}${words.join("")}${options} -- /bin/sh -c ${shellWord(`${prelude}\neval "$0"`)} ${script}`;
}

export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
