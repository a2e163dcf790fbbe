import type { FrontFeature } from "../../src/discord/feature.ts";
import { list } from "./list.ts";
import { remove } from "./remove.ts";

export function frontFeature(): FrontFeature {
  return { commands: [{ name: "rules", description: "Commands that run unasked", actions: [list, remove] }] };
}
