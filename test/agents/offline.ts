import { networkInterfaces } from "node:os";
import { afterAll, beforeEach } from "vitest";
import type { BuiltBot } from "./built-bot.ts";
import { type RealAgent, realAgents } from "./real-agents.ts";
import { startScriptedModel } from "./scripted-model.ts";
import { withToolNamespaces } from "./tool-namespaces.ts";

const chosen = process.env.BOBBIN_AGENTS?.split(",") ?? [];
if (chosen.length === 0 || Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Real agents run only without a network. Use `npm run test:agents`.");
}

export const model = await startScriptedModel();
const forCodex = await withToolNamespaces(model.url);
afterAll(() => {
  forCodex.server.close();
  return model.stop();
});

export const isChosen = ({ id }: Pick<RealAgent, "id">): boolean => chosen.includes(id);

/** The agents that this run is for, or those of them that `ids` names, pointed at the scripted model. */
export function chosenAgents(...ids: string[]): RealAgent[] {
  return realAgents(model.url)
    .map((agent, index) => (agent.id === "codex" ? realAgents(forCodex.url)[index] : agent))
    .filter((agent) => isChosen(agent) && (ids.length === 0 || ids.includes(agent.id)));
}

/** Makes a suite's tests the steps of one conversation, since a real agent takes seconds to start. */
export function stepsOfOneConversation(botOf: () => BuiltBot): void {
  let isBroken = false;
  beforeEach(({ skip, onTestFailed }) => {
    skip(isBroken, "an earlier step failed");
    onTestFailed(() => {
      isBroken = true;
    });
  });
  afterAll(() => botOf().remove());
}
