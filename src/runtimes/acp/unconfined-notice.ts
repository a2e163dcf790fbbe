import { isSandboxed } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Turn } from "../runtime.ts";
import { updateAcp } from "./usage-meter.ts";

/** Says once that a conversation is unconfined, where the config would lead people to think otherwise. */
export async function tellIfUnconfined(settings: Settings, turn: Turn): Promise<void> {
  const { session } = turn;
  const isExpected = settings.config.acp.sandbox === false || session.project !== undefined;
  if (isExpected || session.acp?.toldUnconfined || isSandboxed(settings, session)) return;
  const cause =
    session.acp?.hasHistory && !session.acp.resumedFrom
      ? "its conversation began that way. `/session reset` starts a confined one"
      : "the sandbox cannot start";
  await turn.notify(`🔓 This agent runs unconfined, with the bot's rights, as ${cause}.`);
  await updateAcp(turn, { toldUnconfined: true });
}
