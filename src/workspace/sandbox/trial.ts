import type { Settings } from "../../config/settings.ts";
import { runProgram } from "../programs/run-program.ts";
import { Installations } from "./installations.ts";
import { confinedWords } from "./launch.ts";
import { NetworkNamespace } from "./network-namespace.ts";
import { baseRules } from "./sandbox-rules.ts";
import { explainFailure, SandboxUnavailable } from "./start-failure.ts";

/** Why the sandbox cannot start, and the fix. It tries a real command, and leaves nothing behind. */
export async function sandboxProblem(settings: Settings): Promise<string | undefined> {
  const namespace = process.platform === "linux" ? new NetworkNamespace(settings) : undefined;
  try {
    const [server] = (await namespace?.listen([{ host: "127.0.0.1", port: 0 }])) ?? [];
    server?.close();
    const rules = baseRules(new Installations(settings).current());
    const launch = { words: ["/bin/sh", "-c", ":"], cwd: "/", env: {}, rules, namespace };
    const [command = "", ...args] = await confinedWords(settings, launch);
    const { code, stderr } = await runProgram(settings, { command, args, cwd: "/" });
    return code === 0 ? undefined : explainFailure(stderr);
  } catch (error) {
    if (error instanceof SandboxUnavailable) return error.problem;
    throw error;
  } finally {
    await namespace?.close();
  }
}
