import type { Project } from "../../domain/project.ts";
import { runsUnconfined } from "../../host/rules/unconfined.ts";
import type { Services } from "../../transport/services.ts";

export async function confinesWork(services: Services, project: Project): Promise<boolean> {
  return project.sandbox && !(await runsUnconfined(services, { project: project.id }));
}
