import { mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import { replaceFile, unlessMissing } from "../../workspace/files/files.ts";
import { loginsIn, withoutLogins } from "../../workspace/git/logins.ts";

// The login in the URL of `/project add` is in a file on the project's worker, where no backup or agent gets it.

const fileOf = ({ dataDir }: Settings, id: string): string => join(dataDir, "logins", id);

/** As the database may hold it. */
export const withoutLogin = (project: Project): Project => ({ ...project, source: withoutLogins(project.source) });

export async function storeLogin(settings: Settings, { id, source }: Project): Promise<void> {
  if (withoutLogins(source) === source || Object.hasOwn(settings.config.projects, id)) return;
  const file = fileOf(settings, id);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await replaceFile(file, source, 0o600);
}

export function removeLogin(settings: Settings, id: string): Promise<void> {
  return rm(fileOf(settings, id), { force: true });
}

/** The project as git needs it. A login is used only for the URL that it came with, and is a secret from here on. */
export async function withLogin(settings: Settings, project: Project): Promise<Project> {
  const stored = await unlessMissing(readFile(fileOf(settings, project.id), "utf8"));
  const source = stored && withoutLogins(stored) === project.source ? stored : project.source;
  settings.secrets.include(loginsIn(source));
  return { ...project, source };
}
