import { isAbsolute, join } from "node:path";
import { messageOf, Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { exists, removeTree } from "../../../workspace/files/files.ts";
import { isWithin, resolveLinks } from "../../../workspace/files/paths.ts";
import type { Child, ProcessSpec, SpawnOptions } from "../../../workspace/processes/processes.ts";
import type { ConfinedProcess, Confinement, Mount } from "../../../workspace/sandbox/confinement.ts";
import { openSessionFolders } from "../../../workspace/sandbox/session-folder.ts";
import type { AcpDeps } from "../deps.ts";
import type { Harness } from "../harnesses.ts";
import type { AgentConfinement } from "./agent-confinement.ts";
import { ensureHome, homeIn, linkState } from "./agent-home.ts";
import { copyConversation, copyHistories } from "./conversations.ts";
import { FOOTPRINTS } from "./footprints.ts";
import { importIntoOpencode } from "./opencode-conversation.ts";
import { programPathsOf } from "./program-paths.ts";
import { providerHostsOf } from "./provider-hosts.ts";
import { SharedLogin } from "./shared-login.ts";
import { allAgentState, pathInHome, type StatePaths, statePathsOf } from "./state-paths.ts";

type OwnedConfinement = AgentConfinement & Pick<Confinement, "owner" | "notify" | "isInTerminal">;

export async function spawnConfined(
  deps: AcpDeps,
  harness: Harness,
  spec: ProcessSpec,
  confinement: OwnedConfinement,
  options?: SpawnOptions,
): Promise<Child> {
  const confined = await confineAgent(deps, harness, spec, confinement);
  const child = await deps.processes.spawn(confinement.owner, confined.spec, options).catch(async (error: unknown) => {
    await confined.tidy();
    throw error;
  });
  return { ...child, end: () => child.end().finally(confined.tidy) };
}

/** How to run an agent in the sandbox, with its own copy of its state. */
export async function confineAgent(
  { settings, log, processes }: Pick<AcpDeps, "settings" | "log" | "processes">,
  harness: Harness,
  spec: ProcessSpec,
  { state, conversation, isInTool, ...confinement }: OwnedConfinement,
): Promise<ConfinedProcess> {
  const { owner } = confinement;
  const paths = statePathsOf(settings, harness.id);
  const agentFolderOf = async (key: string): Promise<string> => join(await processes.sandbox.folderOf(key), "agent");
  const folder = await agentFolderOf(owner);
  const home = homeIn(folder);
  const login = new SharedLogin(log, paths, folder);
  async function addHistory(draft: string): Promise<void> {
    if (state === "listing") await copyHistories(paths, draft);
    if (!conversation) return;
    const homes = (await Promise.all(conversation.sessionKeys.map(agentFolderOf))).map(homeIn);
    const isCopied = await copyConversation(paths, { ...conversation, homes }, draft);
    if (!isCopied && conversation.outside && harness.id === "opencode")
      await importIntoOpencode(settings, spec, conversation.id, draft);
  }
  if (state !== "kept") await removeTree(folder);
  await ensureHome(paths, folder, addHistory).catch((error: unknown) => {
    const cause = quote(messageOf(error));
    throw new Refusal(`The settings of ${quote(harness.id)} cannot be copied: ${cause}. Repair that file.`);
  });
  await login.sync();
  await linkState(settings, paths, folder, (await openSessionFolders(settings, owner)).home);

  const own = (value: string): string => (isOwnState(paths, value) ? pathInHome(paths, home, value) : value);
  const env = Object.entries(spec.env ?? {}).map(([name, value]) => [name, own(value)]);
  const { confinedEnv, optionalHosts = [] } = FOOTPRINTS.get(harness.id) ?? {};
  const confined = await processes.sandbox.confine(
    {
      ...spec,
      args: spec.args.map(own),
      env: { ...confinedEnv, ...Object.fromEntries(env) },
    },
    {
      ...confinement,
      workspace: spec.cwd,
      hosts: [...(await providerHostsOf(harness, paths)), ...(confinement.hosts ?? [])],
      isUnwanted: async (host) => optionalHosts.includes(host) && (await isInTool?.()) === false,
      write: [home],
      read: [...programPathsOf(settings, harness), ...(confinement.read ?? [])],
      hide: [...allAgentState(settings), ...(confinement.hide ?? [])],
      mounts: await mountsOf(paths, home),
    },
  );

  async function tidy(): Promise<void> {
    await login.close();
    await confined.tidy();
    if (state === "throwaway" || state === "listing") await processes.sandbox.forget(owner);
  }
  login.watch();
  return { spec: confined.spec, tidy };
}

function isOwnState({ state, listed }: StatePaths, value: string): boolean {
  return isAbsolute(value) && (state.includes(value) || listed.some((path) => isWithin(path, value)));
}

/** An agent from the config may find its state by a fixed path. One that it has swapped for a link is not shown. */
async function mountsOf(paths: StatePaths, home: string): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const path of process.platform === "linux" ? paths.listed : []) {
    const source = pathInHome(paths, home, path);
    const isInPlace = (await exists(source)) && (await exists(path)) && (await resolveLinks(source)) === source;
    if (isInPlace) mounts.push({ source, target: await resolveLinks(path), writable: true });
  }
  return mounts;
}
