import type { Session } from "../../domain/session.ts";
import { defineContract } from "./contract.ts";

/** What the front asks of a worker about the skills that a native session finds there. */
export interface SkillsApi {
  list(input: { session: Session }): Promise<{ names: string[]; skipped: { path: string; reason: string }[] }>;
}

export const SKILLS = defineContract<SkillsApi>("skills");
