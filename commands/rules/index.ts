import type { FrontFeature } from "../../src/discord/feature.ts";
import { ALLOW_HOST } from "../../src/host/rules/host-rules.ts";
import { allowHost } from "./allow-host.ts";
import { list } from "./list.ts";
import { remove } from "./remove.ts";

export function frontFeature(): FrontFeature {
  return {
    commands: [{ name: "rules", description: "Commands and hosts that are always allowed", actions: [list, remove] }],
    components: { [ALLOW_HOST]: allowHost },
  };
}
