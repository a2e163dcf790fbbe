import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import { findOnPath } from "../../workspace/programs/find-program.ts";
import type { Inspection } from "./contract.ts";
import { forkNoteOf } from "./destination.ts";
import { propose } from "./proposals/propose.ts";
import { fetchBase, networkGit } from "./repository.ts";
import { storeLogin } from "./stored-logins.ts";

export async function inspectProject(host: { settings: Settings }, project: Project): Promise<Inspection> {
  const { branch, commit, remote } = await fetchBase(host, project);
  await storeLogin(host.settings, project);
  // A partial clone has to fetch the files that are read.
  const git = await networkGit(host, project);
  const entries = [...(await git.run(["ls-tree", "-z", commit])).matchAll(/\d+ (\w+) (\w+)\t([^\0]+)/g)];
  const proposal = await propose({
    names: entries.map(([, , , name = ""]) => name),
    async read(wanted) {
      const [, , id] = entries.find(([, type, , name]) => type === "blob" && name === wanted) ?? [];
      return id ? new TextDecoder().decode(await git.bytes(["cat-file", "blob", id])) : "";
    },
  });
  const missingPrograms = proposal?.programs.filter((program) => !findOnPath(program, host.settings)) ?? [];
  return { branch, proposal, missingPrograms, forkNote: await forkNoteOf(git, remote) };
}
