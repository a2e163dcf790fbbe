import type { FrontFeature } from "../../src/discord/feature.ts";
import { diff } from "./diff.ts";

export const frontFeature = (): FrontFeature => ({ subcommands: { session: [diff] } });
