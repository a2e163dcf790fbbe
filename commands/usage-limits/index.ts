import { Refusal } from "../../src/base/errors.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { TRY_LIMIT_AGAIN, USAGE_LIMITS } from "../../src/features/usage-limits/contract.ts";

export const frontFeature = (): FrontFeature => ({
  components: {
    [TRY_LIMIT_AGAIN]: sessionButton({
      does: "session.continue",
      movesMessage: true,
      async run({ bot }, _interaction, _details, session) {
        if (!(await bot.sessions.workerOf(session, USAGE_LIMITS).tryAgain({ key: session.key })))
          throw new Refusal("This button has lapsed: nothing waits for that limit any more.");
        return { reply: "Trying again. If the limit still holds, the work goes back to waiting." };
      },
    }),
  },
});
