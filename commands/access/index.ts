import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { add } from "./add.ts";
import { list } from "./list.ts";
import { remove } from "./remove.ts";

export const frontFeature = ({ access }: Bot): FrontFeature => ({
  commands: [
    {
      name: "access",
      description: "Who may use Bobbin, and who approves",
      usedIn: "channel",
      actions: [add, remove, list],
    },
  ],
  load: () => access.loadGrants(),
});
