import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { reload } from "./reload.ts";
import { status } from "./status.ts";

export const frontFeature = ({ clock }: Bot): FrontFeature => ({
  commands: [
    {
      name: "admin",
      description: "Look after Bobbin",
      usedIn: "channel",
      actions: [status(clock.monotonic()), reload],
    },
  ],
});
