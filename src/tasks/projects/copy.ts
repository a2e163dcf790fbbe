import { cp, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { Worktree } from "../../domain/session.ts";
import { makeFolders, removeTree, unlessMissing } from "../../workspace/files/files.ts";
import { resolveLinks, withPathErrors } from "../../workspace/files/paths.ts";

/** Brings the project's `copy` files from the checkout into a worktree. */
export async function copyFiles(project: Project, { repository, path }: Worktree): Promise<void> {
  const root = await realpath(path);
  for (const name of project.copy) {
    await withPathErrors(name, async () => {
      const source = await unlessMissing(realpath(join(repository, name)));
      if (!source)
        throw new Refusal(`${quote(join(repository, name))} does not exist. Add it, or take it out of \`copy\`.`);
      const target = join(root, name);
      // An agent's change could hold a link that leads this write anywhere.
      if ((await resolveLinks(dirname(target))) !== dirname(target))
        throw new Refusal(`${quote(name)} cannot be copied: its folder is a link. Take it out of \`copy\`.`);
      await makeFolders(dirname(target));
      await removeTree(target);
      await cp(source, target, { recursive: true, verbatimSymlinks: true });
    });
  }
}
