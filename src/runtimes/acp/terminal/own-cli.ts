import { basename } from "node:path";
import { Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import type { Settings } from "../../../config/settings.ts";
import { findOnPath } from "../../../workspace/programs/find-program.ts";
import { type Harness, resolveHarness } from "../harnesses.ts";

/** The harness with the program and arguments that continue `conversationId` in the agent's own CLI. */
export function ownCliOf(settings: Settings, harnessId: string, conversationId: string): Harness {
  const harness = resolveHarness(settings, harnessId);
  const { cli } = harness;
  if (!cli) throw new Refusal(`Bobbin knows no way to continue a conversation of ${quote(harnessId)} in a terminal.`);
  const command = basename(harness.command) === cli.program ? harness.command : findOnPath(cli.program, settings);
  if (command) return { ...harness, command, args: [...cli.resumeArgs, conversationId] };
  throw new Refusal(
    `The bot finds no program ${quote(cli.program)}. Install it with \`${cli.install ?? harness.install}\`.`,
  );
}
