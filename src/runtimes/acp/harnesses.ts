import { Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import { type PermissionMode, permissionModeOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { findOnPath } from "../../workspace/programs/find-program.ts";
import { BUILT_IN, COMMON_MODES, type HarnessFacts } from "./built-in.ts";
import type { AgentConfinement } from "./confinement/agent-confinement.ts";

/** An agent that may be started here. `command` is its full path. */
export interface Harness extends HarnessFacts {
  id: string;
  env: Record<string, string>;
  /** Present when it is to run in the sandbox. */
  confinement?: AgentConfinement;
  /** Its session may change no file yet. */
  isPlanning?: boolean;
}

export function permissionModeFor(settings: Settings, { confinement, isPlanning }: Harness): PermissionMode {
  const mode = permissionModeOf(settings, confinement?.isUnasked);
  // With no sandbox, its requests are all that Bobbin can hold it by.
  return mode === "approve-all" && isPlanning && !confinement ? "approve-reads" : mode;
}

function isAllowed({ config }: Settings, id: string): boolean {
  return config.acp.allowedAgents?.some((allowed) => allowed === id || allowed === "*") ?? true;
}

/** The built-in facts under the operator's own entry. `command` is as written. */
function lookUp({ config }: Settings, id: string): Harness | undefined {
  const own = Object.hasOwn(config.acp.agents, id) ? config.acp.agents[id] : undefined;
  const facts = BUILT_IN.get(id);
  const command = own?.command ?? facts?.command;
  if (!command) return undefined;
  return { ...COMMON_MODES, ...facts, id, command, args: own?.args ?? facts?.args ?? [], env: own?.env ?? {} };
}

/** Those that the config allows, installed or not. */
export function knownHarnesses(settings: Settings): string[] {
  const { enabled, agents } = settings.config.acp;
  const ids = enabled ? [...new Set([...BUILT_IN.keys(), ...Object.keys(agents)])] : [];
  return ids.filter((id) => isAllowed(settings, id));
}

export function installedHarnesses(settings: Settings): string[] {
  return knownHarnesses(settings).filter((id) => {
    const harness = lookUp(settings, id);
    return harness && (!BUILT_IN.has(id) || findOnPath(harness.command, settings));
  });
}

function defaultId(settings: Settings): string {
  const id = settings.config.acp.defaultAgent ?? installedHarnesses(settings)[0];
  if (id) return id;
  const install = BUILT_IN.get(knownHarnesses(settings)[0] ?? "")?.install;
  if (!install) throw new Refusal("No coding agent is allowed. Name one in `acp.allowedAgents`.");
  throw new Refusal(
    `No coding agent is installed on the bot's machine. Install one, for example with \`${install}\`, or add your own to \`acp.agents\`.`,
  );
}

export function resolveHarness(settings: Settings, typed: string | undefined): Harness {
  if (!settings.config.acp.enabled) throw new Refusal("Coding agents are turned off. Set `acp.enabled` to true.");
  const id = unquote(typed ?? "").toLowerCase() || defaultId(settings);
  const harness = lookUp(settings, id);
  const known = knownHarnesses(settings).join(", ") || "none";
  if (!harness) {
    throw new Refusal(
      `There is no coding agent ${quote(id, 40)}. Known: ${known}. Add your own to \`acp.agents\`, with its \`command\`.`,
    );
  }
  if (!isAllowed(settings, id)) throw new Refusal(`${quote(id)} is not in \`acp.allowedAgents\`. Allowed: ${known}.`);

  const command = findOnPath(harness.command, settings);
  if (command) return { ...harness, command };
  const fix =
    harness.command === BUILT_IN.get(id)?.command
      ? `Install it with \`${harness.install}\`.`
      : `Install it, or correct \`acp.agents.${id}.command\`.`;
  throw new Refusal(`${quote(id)} is not installed: the bot finds no program ${quote(harness.command)}. ${fix}`);
}
