import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { Author } from "../../domain/ship.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import type { Git } from "../../workspace/git/git.ts";
import { BOBBIN, commitTree } from "../../workspace/git/merge-trees.ts";
import { networkGit } from "../projects/repository.ts";
import { learnSecrets } from "../projects/secrets.ts";
import { requireCloneable } from "./fresh-clone.ts";
import type { ShipJob } from "./method.ts";
import { refuseSecrets } from "./secret-files.ts";

interface Draft {
  tree: string;
  parents: string[];
  message: string;
}

/** The commit that leaves the machine, by any way to ship. It must hold no secret, and a clone must get its files. */
export async function commitToShip(
  host: HostContext,
  project: Project,
  { ship: { author, from }, task: { worktree }, signal }: ShipJob,
  draft: Draft,
): Promise<string> {
  const checkout = await networkGit(host, project, signal);
  const git = withAuthor(checkout, author);
  await requireFit(git, project, draft, { repository: worktree.repository, base: draft.parents[0] ?? from });
  const signs = (await git.run(["config", "--type=bool", "--default=false", "commit.gpgSign"])) === "true";
  return signs ? commitSigned(git, draft) : commitTree(git, draft.tree, draft.parents, draft.message);
}

/** The commit that a ship would make, for a check ahead of it. Nobody has approved it, so it is never signed. */
export async function commitToRehearse(
  host: HostContext,
  project: Project,
  draft: Draft & { parents: [string] },
  author: Author | undefined,
  signal: AbortSignal,
): Promise<string> {
  const git = await networkGit(host, project, signal);
  await requireFit(git, project, draft, { repository: git.cwd, base: draft.parents[0] });
  return commitTree(author ? withAuthor(git, author) : git, draft.tree, draft.parents, draft.message);
}

const withAuthor = (git: Git, { name, email }: Author): Git =>
  git.withVariables({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email });

async function requireFit(
  git: Git,
  project: Project,
  { tree, parents }: Draft,
  checkout: { repository: string; base: string },
): Promise<void> {
  await learnSecrets(git.settings, project, checkout);
  await refuseSecrets(git, tree, parents);
  await requireCloneable(git, tree, parents);
}

/** The committer is the config's user: gpg finds the key by that name, and a forge verifies it against that address. */
async function commitSigned(git: Git, { tree, parents, message }: Draft): Promise<string> {
  const signer = git.withConfig([
    ["user.name", await git.run(["config", `--default=${BOBBIN.name}`, "user.name"])],
    ["user.email", await git.run(["config", `--default=${BOBBIN.email}`, "user.email"])],
  ]);
  const signing = ["commit-tree", "--gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const { code, stdout, stderr } = await signer.attempt(signing, { input: message });
  if (code === 0) return stdout.trim();
  throw new Refusal(
    `\`commit.gpgSign\` is on, and git could not sign: ${quote(stderr)}. Let Bobbin's account use the key without a prompt, or turn that off in the checkout.`,
  );
}
