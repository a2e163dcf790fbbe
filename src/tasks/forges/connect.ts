import type { Clock } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { addressesOf, type ForgeSettings, forgeSettingsOf, noForge } from "../../config/forge.ts";
import type { Settings } from "../../config/settings.ts";
import { isUrl, type Project } from "../../domain/project.ts";
import { networkGit, remoteOf } from "../projects/repository.ts";
import { RepositoryApi } from "./api.ts";
import type { Forge } from "./forge.ts";
import { gitea } from "./gitea.ts";
import { github } from "./github.ts";

/** owner/name, from the config or else from the remote's address. */
export function repoOf({ repo, apiUrl }: ForgeSettings, remoteUrl: string): string {
  if (repo) return repo;
  if (!apiUrl && !/^([\w+]+:\/\/)?([^/]*@)?([\w-]+\.)?github\.com[:/]/i.test(remoteUrl))
    throw new Refusal("The project's remote is not on github.com. Set `forge.kind` and `forge.apiUrl`.");
  const named = /[:/]([\w.-]+\/[\w.-]+)$/.exec(remoteUrl.replace(/(\.git)?\/?$/, ""))?.[1];
  if (named && isUrl(remoteUrl)) return named;
  throw new Refusal('The remote\'s address names no repository. Set `forge.repo` to "owner/name".');
}

interface Host {
  settings: Settings;
  clock: Clock;
}

async function remoteUrlOf(host: Host, project: Project): Promise<string> {
  if (isUrl(project.source)) return project.source;
  const git = await networkGit(host, project);
  const remote = await remoteOf(git);
  if (remote) return git.run(["remote", "get-url", "--", remote]);
  throw new Refusal(`The checkout of ${quote(project.id)} has no remote to push to. Add one as \`origin\`.`);
}

export async function connectForge(host: Host, project: Project, signal?: AbortSignal): Promise<Forge> {
  const settings = forgeSettingsOf(host.settings, project);
  if (!settings) throw new Refusal(noForge(project.id));
  const repo = repoOf(settings, await remoteUrlOf(host, project));
  const { token, kind } = settings;
  const api = new RepositoryApi({ url: addressesOf(settings).api, repo, token, clock: host.clock, signal });
  return { github, gitea }[kind](api);
}
