import type { Settings } from "../../config/settings.ts";
import { shellWord } from "../programs/shell.ts";
import { bubblewrapOptions } from "./bubblewrap.ts";
import type { SandboxRules } from "./confinement.ts";
import type { NetworkNamespace } from "./network-namespace.ts";
import { cannotStart, requireProgram } from "./start-failure.ts";

export interface Launch {
  /** The program and its arguments. */
  words: string[];
  cwd: string;
  /** Set inside the sandbox only. */
  env: Record<string, string>;
  rules: SandboxRules;
  /** The session's folder for temporary files. */
  tmp?: string;
  namespace?: NetworkNamespace;
  proxy?: URL;
}

/** The command line that runs a program confined, on this system. */
export async function confinedWords(settings: Settings, launch: Launch): Promise<string[]> {
  const { words, cwd, env, rules, tmp, namespace, proxy } = launch;
  if (namespace) {
    const variables = Object.entries(env).flatMap(([name, value]) => ["--setenv", name, value]);
    const options = [...bubblewrapOptions(rules, tmp), ...variables, "--chdir", cwd];
    return [...namespace.entering, requireProgram(settings, "bwrap"), ...options, "--", ...words];
  }
  if (process.platform !== "darwin") throw cannotStart("it needs Linux or macOS.");
  const { seatbeltLine } = await import("./seatbelt.ts");
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const script = `exec ${["env", ...assignments, ...words].map(shellWord).join(" ")}`;
  const allowWrite = [...rules.allowWrite, ...(tmp ? [tmp] : [])];
  return [
    "/bin/sh",
    "-c",
    `exec ${await seatbeltLine(settings, script, { ...rules, allowWrite }, proxy && Number(proxy.port))}`,
  ];
}
