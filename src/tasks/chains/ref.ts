import type { Follows } from "../../domain/chain.ts";
import type { Git } from "../../workspace/git/git.ts";

/** Git would collect the commit that a task stands on, should its agent move the branch. */
export async function keepFooting(git: Git, id: string, follows: Follows | undefined): Promise<void> {
  const ref = `refs/bobbin-stands-on/${id}`;
  await git.run(follows?.standsOn ? ["update-ref", ref, follows.standsOn.commit] : ["update-ref", "-d", ref]);
}
