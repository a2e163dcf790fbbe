import type { Scope } from "../../domain/unconfined.ts";
import type { Services } from "../../transport/services.ts";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.ts";

/** Whether an owner's Run unconfined holds. It does only for as long as the sandbox cannot start. */
export async function runsUnconfined({ settings, store }: Services, scope: Scope): Promise<boolean> {
  if (!(await store.unconfined.find(scope))) return false;
  if (await sandboxProblem(settings)) return true;
  // If it breaks again, an owner must choose again.
  await store.unconfined.remove(scope);
  return false;
}
