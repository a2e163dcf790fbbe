import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { fileScopeOf } from "../workspace/files/paths.ts";
import { findSkills } from "../workspace/skills/skills.ts";
import { SKILLS } from "./contract.ts";

/** Tells the front which skills a session has. They lie on its worker's disk. */
export const skills: CreateHostFeature = ({ settings }) => ({
  contracts: [
    SKILLS.servedBy({
      async list({ session }) {
        const found = await findSkills(fileScopeOf(settings, session));
        return { names: found.skills.map(({ name }) => name), skipped: found.skipped };
      },
    }),
  ],
});
