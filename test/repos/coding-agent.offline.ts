import { networkInterfaces } from "node:os";
import { onTestFinished, test } from "vitest";
import { realAgents } from "../agents/real-agents.ts";
import { startScriptedModel } from "../agents/scripted-model.ts";
import { startBot } from "../support/bot.ts";
import { shipChange } from "./journey.ts";
import { serveRegistry } from "./registry.ts";
import { PNPM_WORKSPACE } from "./repositories.ts";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:repos`.");
}

test("pnpm-workspace goes with Claude Code from /project add to a commit that a fresh clone passes", async () => {
  const [model, registry] = await Promise.all([startScriptedModel(), serveRegistry()]);
  onTestFinished(() => {
    registry.close();
    return model.stop();
  });
  const claude = realAgents(model.url).find(({ id }) => id === "claude");
  const bot = await startBot({
    start: false,
    env: { PATH: `${process.env.BOBBIN_AGENT_PATH}:${process.env.PATH}` },
    // With no model, the coding agent takes mentions.
    config: { models: undefined, agents: undefined, acp: { agents: { claude: claude.config } } },
  });
  await shipChange(bot, PNPM_WORKSPACE, `[[do ${PNPM_WORKSPACE.change.replaceAll("\n", " && ")}]]`, registry.url);
});
