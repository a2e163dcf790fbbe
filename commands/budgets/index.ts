import type { FrontFeature } from "../../src/discord/feature.ts";
import { type UsageSection, usage } from "./usage.ts";

export const frontFeature = (moreSections: UsageSection[]): FrontFeature => ({ commands: [usage(moreSections)] });
