import type { Served } from "../../transport/contracts/contract.ts";
import { SKILLS } from "../../transport/contracts/skills.ts";
import type { WorkerServices } from "../../transport/services.ts";
import { fileScopeOf } from "../../workspace/files/paths.ts";
import { findSkills } from "../../workspace/skills/skills.ts";

export function serveSkills({ settings }: WorkerServices): Served {
  return SKILLS.servedBy({
    async list({ session }) {
      const { skills, skipped } = await findSkills(fileScopeOf(settings, session));
      return { names: skills.map(({ name }) => name), skipped };
    },
  });
}
