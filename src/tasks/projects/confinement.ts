import type { Project } from "../../domain/project.ts";
import type { Services } from "../../transport/services.ts";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.ts";

/** Whether the project confines its work. Run unconfined lifts that only for as long as the sandbox cannot start. */
export async function confinesWork({ settings, store }: Services, project: Project): Promise<boolean> {
  if (!project.sandbox) return false;
  const scope = { project: project.id };
  if (!(await store.unconfined.find(scope))) return true;
  if (await sandboxProblem(settings)) return false;
  // If it breaks again, an owner must choose again.
  await store.unconfined.remove(scope);
  return true;
}
