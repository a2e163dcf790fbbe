import type { FrontFeature } from "../../src/discord/feature.ts";
import { usage } from "./usage.ts";

export const frontFeature = (): FrontFeature => ({ commands: [usage] });
